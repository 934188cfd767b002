//! The second look: face or not, judged from the gradients about the sketched landmarks.

use crate::Result;
use crate::sections::Sections;
use crate::vision::landmarks::View;
use crate::vision::linear::Linear;

/// A perceptron with one hidden layer.
#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub view: View,
    pub hidden: Linear,
    /// A weight for each hidden unit, then the bias.
    pub output: Vec<f32>,
}

impl Check {
    /// The log-odds that what [`Self::view`] saw is a face.
    pub fn log_odds(&self, features: &[i16]) -> f32 {
        let units = self.hidden.apply(features).into_iter().map(|unit| unit.max(0.0));
        units.chain([1.0]).zip(&self.output).map(|(unit, weight)| unit * weight).sum()
    }

    pub fn save(&self, sections: &mut Sections) {
        self.hidden.save("check.hidden", sections);
        sections.put_array("check.output", &self.output);
    }

    pub fn load(view: View, units: usize, sections: &Sections) -> Result<Self> {
        let hidden = Linear::load("check.hidden", View::FEATURES, units, sections)?;
        Ok(Self { view, hidden, output: sections.floats("check.output", units + 1)? })
    }
}
