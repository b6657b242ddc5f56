//! Maps the new fields of documents whose actions name dynamic templates for them.
//!
//! This node adds the fields before it sends the documents, so the names need not travel or be logged.

use mapping::{Limits, Mapping};

use super::SetAside;
use super::destination::Destinations;
use crate::{Coordinator, Operation, Result};

impl Coordinator {
    /// Takes out the operations whose fields cannot be mapped as they ask.
    pub(super) async fn map_named_fields(
        &self,
        operations: &mut Vec<Operation>,
        destinations: &Destinations,
    ) -> Result<SetAside> {
        if operations.iter().all(|operation| operation.dynamic_templates.is_empty()) {
            return Ok(SetAside::default());
        }
        let mut failures = vec![None; operations.len()];
        for (name, destination) in destinations {
            let Ok(destination) = destination else { continue };
            let (index, mut wanting) = (&destination.named.index, Vec::new());
            let (mut mapping, limits) =
                (Mapping::clone(&*self.cluster.mapping(index.id)?), Limits::from(&index.settings));
            for (position, operation) in operations.iter().enumerate().filter(|(_, it)| it.index == *name) {
                match grown(&mapping, operation, limits) {
                    Ok(None) => {}
                    Ok(Some(grown)) => {
                        mapping = grown;
                        wanting.push(operation);
                    }
                    Err(failure) => failures[position] = Some(failure),
                }
            }
            // Should another writer have mapped a field meanwhile, the primary says whether the document fits.
            let grow =
                |mapping, operation: &&Operation| grown(&mapping, operation, limits).ok().flatten().unwrap_or(mapping);
            if !wanting.is_empty() {
                self.cluster.edit_mapping(index.id, |mapping| Ok(wanting.iter().fold(mapping, grow))).await?;
            }
        }
        Ok(SetAside::refused(operations, |position, _| failures[position].take()))
    }
}

/// `None` if the operation adds none of the fields that it names.
fn grown(mapping: &Mapping, operation: &Operation, limits: Limits) -> Result<Option<Mapping>> {
    let lacks = |mapping: &Mapping| {
        operation
            .dynamic_templates
            .iter()
            .filter(|(path, _)| mapping.field(path).is_none() && !mapping.is_object(path))
            .count()
    };
    let Some(source) = operation.source.as_ref().filter(|_| lacks(mapping) > 0) else { return Ok(None) };
    let grown = mapping.grow_by_templates(source, &operation.dynamic_templates, limits)?;
    Ok((lacks(&grown) < lacks(mapping)).then_some(grown))
}
