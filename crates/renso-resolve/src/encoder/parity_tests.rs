//! Compares the forward pass with PyTorch's, on the file that `scripts/encoder/reference.py` writes.

use renso_doc::Relation;
use safetensors::SafeTensors;

use super::embeddings::EmbeddingTable;
use super::features::{FEATURE_COUNT, PhraseInput};
use super::network::{Network, NetworkInput, StateSource};
use super::weights::NetworkWeights;
use crate::ModelSize;

/// Rust quantises the activations to 8 bits, and PyTorch does not.
const MAX_ERROR: f32 = 0.1;
const MAX_MEAN_ERROR: f32 = 0.004;

fn parse_input(row: &[i32; 4 + FEATURE_COUNT]) -> PhraseInput {
    let [sentence, parent, word, last_char, features @ ..] = *row;
    let features = features.map(i32::cast_unsigned);
    PhraseInput { features, sentence, parent, word, last_char }
}

#[test]
fn matches_pytorch_on_two_windows() {
    let reference = SafeTensors::deserialize(include_bytes!("reference.safetensors")).unwrap();
    let read_integers = |name| bytemuck::pod_collect_to_vec::<_, i32>(reference.tensor(name).unwrap().data());
    let inputs: Vec<_> = read_integers("inputs").as_chunks().0.iter().map(parse_input).collect();
    let second_start = read_integers("second_window_start")[0] as usize;
    assert!(reference.tensor("tiny").is_ok());
    for size in ModelSize::ALL.into_iter().filter(|size| reference.tensor(size.name()).is_ok()) {
        let (table, weights) = (EmbeddingTable::get_bundled().unwrap(), NetworkWeights::get_bundled(size).unwrap());
        let expected = reference.tensor(size.name()).unwrap();
        let (mut expected, mut network) = (expected.data().chunks(expected.shape()[2]), Network::default());
        let mut slot_errors = Vec::new();
        for targets in [0..second_start, second_start..inputs.len()] {
            let previous = (0..targets.start).map(StateSource::Previous);
            let sources: Vec<_> = previous.chain(targets.clone().map(|_| StateSource::Computed)).collect();
            let input = NetworkInput::new(table, inputs[..targets.end].to_vec(), sources, targets.len());
            let scores = network.run(weights, &input).unwrap();
            for target in 0..targets.len() {
                for (relation, expected) in Relation::ALL.into_iter().zip(&mut expected) {
                    let pairs = scores.iter(target, relation).zip(expected);
                    let errors = pairs.map(|(actual, &expected)| (actual.exp() - f32::from(expected) / 255.0).abs());
                    slot_errors.push(errors.fold(0.0, f32::max));
                }
            }
        }
        assert_eq!(slot_errors.len(), inputs.len() * Relation::ALL.len());
        let mean_error = slot_errors.iter().sum::<f32>() / slot_errors.len() as f32;
        let max_error = slot_errors.into_iter().fold(0.0, f32::max);
        assert!(max_error < MAX_ERROR && mean_error < MAX_MEAN_ERROR, "{size:?}: max {max_error}, mean {mean_error}");
    }
}
