//! Training faces as matrices: one for each input, with a column of unit length for each face.

use rayon::prelude::*;

use super::criterion::BATCH;
use super::linalg::Matrix;
use super::scale_to_unit;
use crate::progress::Progress;
use crate::{Error, Result};

/// Gives the inputs of the face with this index. They need not have unit length.
pub type Load<'a> = dyn Fn(usize) -> Result<Vec<Vec<f32>>> + Sync + 'a;

pub(super) struct Loader<'a> {
    pub load: &'a Load<'a>,
    pub lens: &'a [usize],
    pub progress: &'a Progress,
}

impl Loader<'_> {
    pub fn matrices(&self, faces: &[usize]) -> Result<Vec<Matrix>> {
        Ok(self.columns(&self.read(faces)?))
    }

    /// A column for each of `alone`, then one for the mean of each of `runs` equal runs of `pooled`.
    pub fn pooled(&self, alone: &[usize], pooled: &[usize], runs: usize) -> Result<Vec<Matrix>> {
        let mut sums = self.read(alone)?;
        sums.resize(alone.len() + runs, self.lens.iter().map(|&len| vec![0.0; len]).collect());
        for (first, batch) in (0..).step_by(BATCH).zip(pooled.chunks(BATCH)) {
            for (position, face) in (first..).zip(self.read(batch)?) {
                let run = &mut sums[alone.len() + position * runs / pooled.len()];
                for (sum, input) in run.iter_mut().zip(face) {
                    sum.iter_mut().zip(input).for_each(|(sum, value)| *sum += value);
                }
            }
        }
        sums[alone.len()..].iter_mut().flatten().for_each(|sum| scale_to_unit(sum));
        Ok(self.columns(&sums))
    }

    fn read(&self, faces: &[usize]) -> Result<Vec<Vec<Vec<f32>>>> {
        let one = |&face: &usize| {
            self.progress.step()?;
            let mut inputs = (self.load)(face)?;
            let fits = inputs.iter().map(Vec::len).eq(self.lens.iter().copied());
            if !fits || !inputs.iter().flatten().all(|value| value.is_finite()) {
                let cause = format!("face {face} is not finite vectors of lengths {:?}", self.lens);
                return Err(Error::Invalid(cause));
            }
            inputs.iter_mut().for_each(|input| scale_to_unit(input));
            Ok(inputs)
        };
        faces.par_iter().map(one).collect()
    }

    fn columns(&self, faces: &[Vec<Vec<f32>>]) -> Vec<Matrix> {
        let matrix = |(input, &len): (usize, &usize)| {
            Matrix::from_fn(len, faces.len(), |row, face| faces[face][input][row].into())
        };
        self.lens.iter().enumerate().map(matrix).collect()
    }
}
