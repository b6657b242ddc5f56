//! Items grouped by a small key, by counting sort.

/// Each group is in the order in which its items came.
pub(crate) struct Groups<T> {
    items: Vec<T>,
    /// Where each group starts, and where the last one ends.
    bounds: Vec<u32>,
}

impl<T: Copy + Default> Groups<T> {
    pub(crate) fn new(keys: usize, keyed: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        // Each bound first counts its group, then points to its start one place late, and so ends up as its end.
        let mut bounds = vec![0; keys + 1];
        keyed.clone().for_each(|(key, _)| bounds[key as usize + 1] += 1);
        let total = bounds.iter_mut().fold(0, |start, bound| start + std::mem::replace(bound, start));
        let mut items = vec![T::default(); total as usize];
        for (key, item) in keyed {
            let next = &mut bounds[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        Self { items, bounds }
    }

    pub(crate) fn get(&self, key: u32) -> &[T] {
        &self.items[self.bounds[key as usize] as usize..self.bounds[key as usize + 1] as usize]
    }

    pub(crate) fn get_mut(&mut self, key: u32) -> &mut [T] {
        &mut self.items[self.bounds[key as usize] as usize..self.bounds[key as usize + 1] as usize]
    }

    pub(crate) fn items(&self) -> &[T] {
        &self.items
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.bounds.len() as u32 - 1).map(|key| self.get(key))
    }
}
