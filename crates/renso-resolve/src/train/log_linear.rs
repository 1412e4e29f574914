//! Stochastic gradient descent for a log-linear choice in which several candidates may be correct.

pub struct TracedCandidate {
    /// The index of each weight in the candidate's score, and its feature value.
    pub trace: Vec<(usize, f32)>,
    pub is_correct: bool,
}

/// The candidates of one slot.
pub type Example = Vec<TracedCandidate>;

/// An optimiser for weights, or for vectors whose components share a step size.
pub struct AdaGrad {
    squared_gradient_sums: Vec<f32>,
    pub learning_rate: f32,
}

impl AdaGrad {
    pub fn new(weight_count: usize, learning_rate: f32) -> Self {
        Self { squared_gradient_sums: vec![0.0; weight_count], learning_rate }
    }

    /// Stops the updates of one weight.
    pub fn freeze(&mut self, index: usize) {
        self.squared_gradient_sums[index] = f32::INFINITY;
    }

    /// Accumulates `squared_gradient` for `index`, and returns the factor from its gradient to its update.
    pub fn compute_step_size(&mut self, index: usize, squared_gradient: f32) -> f32 {
        self.squared_gradient_sums[index] += squared_gradient;
        self.learning_rate / (1.0 + self.squared_gradient_sums[index]).sqrt()
    }

    /// Updates the weights in a candidate's `trace`. `error` is its predicted minus its target probability.
    pub fn update_weights(&mut self, weights: &mut [f32], trace: &[(usize, f32)], error: f32) {
        for &(index, value) in trace {
            let gradient = error * value;
            weights[index] -= self.compute_step_size(index, gradient * gradient) * gradient;
        }
    }

    pub fn apply_gradient(&mut self, weights: &mut [f32], example: &Example) {
        let compute_score =
            |candidate: &TracedCandidate| candidate.trace.iter().map(|&(index, value)| weights[index] * value).sum();
        let mut probabilities: Vec<f32> = example.iter().map(compute_score).collect();
        renso_learn::softmax(&mut probabilities);
        let correct = example.iter().zip(&probabilities).filter(|(candidate, _)| candidate.is_correct);
        let correct_mass: f32 = correct.map(|(_, probability)| probability + 1e-12).sum();
        for (TracedCandidate { trace, is_correct }, probability) in example.iter().zip(probabilities) {
            let error = probability - if *is_correct { (probability + 1e-12) / correct_mass } else { 0.0 };
            if error.abs() > 1e-4 {
                self.update_weights(weights, trace, error);
            }
        }
    }
}
