use std::collections::BTreeMap;

use fastrand::Rng;
use tantivy::TERMINATED;

use super::*;

const MAX_DOC: DocId = 2000;

/// For each term its documents, each with its positions.
type Model = BTreeMap<Vec<u8>, Vec<(DocId, Vec<u32>)>>;

/// Of few letters, so that terms share starts of every length.
fn any_term(rng: &mut Rng) -> Vec<u8> {
    let mut term = vec![b'x'; [0, 0, 6, 14, 200][rng.usize(..5)]];
    let len = [rng.usize(..7), rng.usize(..7), rng.usize(..20)][rng.usize(..3)];
    term.extend((0..len).map(|_| [0, b'a', 255][rng.usize(..3)]));
    term
}

fn any_docs(rng: &mut Rng, most: usize) -> Vec<(DocId, Vec<u32>)> {
    let count = [1, 1, 2, 127, 128, 129, 256, rng.usize(1..2000), 2000][rng.usize(..9)].min(most);
    let mut docs = rng.choose_multiple(0..MAX_DOC, count);
    docs.sort_unstable();
    let most_positions = [1, 1, 3, 300][rng.usize(..4)];
    let positions = |doc| (doc, (0..rng.u32(1..=most_positions)).map(|n| n * 3 + doc % 3).collect());
    docs.into_iter().map(positions).collect()
}

fn norm(doc: DocId) -> u8 {
    (1 + doc * 7 % 30) as u8
}

fn invert(model: &Model, is_text: bool) -> Inverted {
    let norms = is_text.then(|| OwnedBytes::new(Vec::from_iter((0..MAX_DOC).map(norm))));
    let head = FieldHead { id: FieldId(9), stats: TermStats { docs: MAX_DOC.into(), terms: 30_000 }, norms };
    let fill = |out: &mut TermWriter| {
        model.iter().try_for_each(|(term, docs)| {
            out.push(term, docs.len() as u32, |out| docs.iter().for_each(|(doc, at)| out.push(*doc, &gaps(at))))
        })
    };
    let mut file = Vec::new();
    let store = |part: &mut dyn std::io::Read| part.read_to_end(&mut file).map(|len| file.len() - len..file.len());
    let entry = head.serialize(&std::env::temp_dir(), fill).unwrap().store(store).unwrap();
    Inverted::open(&OwnedBytes::new(file), entry)
}

fn gaps(positions: &[u32]) -> Vec<u32> {
    positions.iter().scan(0, |last, &at| Some(at - std::mem::replace(last, at))).collect()
}

#[test]
fn a_dictionary_answers_as_a_sorted_list_does() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let size = [0, 1, 16, 17, 1500][seed as usize % 5];
        let model: Model = (0..size).map(|n| (any_term(&mut rng), vec![(n, vec![0])])).collect();
        let (inverted, sorted) = (invert(&model, seed % 2 == 0), Vec::from_iter(model.keys().map(Vec::as_slice)));
        let (terms, mut spelt) = (inverted.terms(), Vec::new());
        assert_eq!(terms.len(), sorted.len() as u64);

        let mut cursor = terms.at(0);
        for (ord, term) in sorted.iter().enumerate() {
            terms.term(ord as u64, &mut spelt);
            assert_eq!((cursor.term(), spelt.as_slice()), (Some(*term), *term));
            assert_eq!(terms.get(term).as_ref(), Some(cursor.info()));
            assert_eq!(inverted.blocks(cursor.info()).docs(), [model[*term][0].0]);
            cursor.advance();
        }
        assert_eq!(cursor.term(), None);

        for _ in 0..200 {
            let target = any_term(&mut rng);
            let (mut cursor, ord) = (terms.seek(&target), sorted.partition_point(|term| **term < *target));
            assert_eq!((cursor.ord(), terms.get(&target).is_some()), (ord as u64, model.contains_key(&target)));
            let Some(term) = sorted.get(ord).filter(|term| !term.is_empty()) else { continue };
            let len = rng.usize(1..=term.len());
            let next = sorted[ord..].iter().copied().find(|other| !other.starts_with(&term[..len]));
            let shared = next.map_or(0, |next| next.iter().zip(*term).take_while(|(a, b)| a == b).count());
            assert_eq!((cursor.pass(len), cursor.term()), (shared, next), "seed {seed}");
        }
    }
}

#[test]
fn what_tantivy_writes_is_read_back_whole_and_from_any_document() {
    for seed in 0..12 {
        let (mut rng, is_text) = (Rng::with_seed(seed), seed % 3 > 0);
        let model: Model = (0..10).map(|n| (vec![n], any_docs(&mut rng, usize::MAX))).collect();
        let inverted = invert(&model, is_text);
        for (term, docs) in &model {
            let (info, mut all) = (inverted.terms().get(term).unwrap(), Vec::new());
            inverted.for_each(&info, &mut Vec::new(), |doc, gaps| all.push((doc, gaps.to_vec())));
            let expected = docs.iter().map(|(doc, at)| (*doc, if is_text { gaps(at) } else { Vec::new() }));
            assert_eq!(all, Vec::from_iter(expected));

            let (mut blocks, mut positions) = (inverted.blocks(&info), is_text.then(|| inverted.positions(&info)));
            let mut target = 0;
            while target < MAX_DOC + 10 {
                let ((doc, at), next) = (blocks.seek(target), docs.iter().find(|(doc, _)| *doc >= target));
                assert_eq!(doc, next.map_or(TERMINATED, |(doc, _)| *doc));
                if let Some((positions, (_, expected))) = positions.as_mut().zip(next) {
                    let mut found = vec![77];
                    positions.append(target, &mut found);
                    assert_eq!(found[1..], *if doc == target { expected.as_slice() } else { &[] });
                    assert_eq!(blocks.frequency(at) as usize, expected.len());
                }
                target += 1 << rng.u32(..10);
            }
        }
    }
}

#[test]
fn the_head_of_a_block_names_its_best_document() {
    let score = |norm: u8, frequency: u32| frequency as f32 / (frequency as f32 + 1.2 * (0.25 + 0.05 * norm as f32));
    let mut rng = Rng::with_seed(1);
    let model: Model = (0..30).map(|n| (vec![n], any_docs(&mut rng, 400))).collect();
    let (inverted, mut checked) = (invert(&model, true), 0);
    for (term, docs) in &model {
        let mut blocks = inverted.blocks(&inverted.terms().get(term).unwrap());
        for block in docs.chunks_exact(blocks::BLOCK_DOCS) {
            let best = blocks.best().unwrap();
            let most = block.iter().map(|(doc, at)| score(norm(*doc), at.len() as u32)).fold(0.0, f32::max);
            let excess = score(best.norm, best.frequency) - most;
            assert!(excess > -1e-6 && (excess < 1e-6 || best.frequency == u32::MAX), "{best:?} against {most}");
            assert_eq!(best.are_all_once, block.iter().all(|(_, at)| at.len() == 1));
            blocks.next_block();
            checked += 1;
        }
        assert!(blocks.best().is_none());
    }
    assert!(checked > 10);
}
