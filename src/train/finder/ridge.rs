//! Ridge regression that sees its samples a batch at a time.

use crate::Result;
use crate::subspace::linalg::{Cholesky, Matrix, add_scatter};
use crate::vision::linear::Linear;

pub struct Ridge {
    inputs: usize,
    /// Of the columns (inputs, outputs, 1).
    scatter: Matrix,
}

impl Ridge {
    pub fn new(inputs: usize, outputs: usize) -> Self {
        Self { inputs, scatter: Matrix::zeros(inputs + outputs + 1, inputs + outputs + 1) }
    }

    /// Adds samples of inputs and outputs.
    pub fn add(&mut self, samples: &[(Vec<i16>, Vec<f32>)]) {
        let mut columns = Matrix::zeros(self.scatter.nrows(), samples.len());
        for (index, (inputs, outputs)) in samples.iter().enumerate() {
            let values = inputs.iter().map(|&x| f32::from(x)).chain(outputs.iter().copied());
            for (cell, value) in columns.col_as_slice_mut(index).iter_mut().zip(values.chain([1.0]))
            {
                *cell = value.into();
            }
        }
        add_scatter(&mut self.scatter, columns.as_ref());
    }

    /// The best map, when `penalty` is added to the variance of every input.
    pub fn solve(&self, penalty: f64) -> Result<Linear> {
        let (inputs, last) = (self.inputs, self.scatter.nrows() - 1);
        let count = self.scatter[(last, last)];
        let means: Vec<f64> = self.scatter.col_as_slice(last).iter().map(|x| x / count).collect();
        let covariance = |a, b| self.scatter[(a, b)] / count - means[a] * means[b];
        let factor = Cholesky::new(Matrix::from_fn(inputs, inputs, covariance), penalty)?;
        let cross = Matrix::from_fn(inputs, last - inputs, |a, b| covariance(a, inputs + b));
        let weights = factor.unwhiten(factor.whiten(cross));
        let rows: Vec<_> =
            (0..weights.ncols()).map(|output| weights.col_as_slice(output)).collect();
        Ok(Linear::quantise(&rows, &means[..inputs], &means[inputs..last]))
    }
}
