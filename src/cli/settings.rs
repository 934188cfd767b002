//! The flags that lead to the service's settings.

use std::path::PathBuf;

use clap::Args;

use crate::Result;
use crate::service::Settings;

#[derive(Args)]
pub struct SettingsFlags {
    /// The service's data folder [default: data]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A TOML file of settings
    #[arg(long, value_name = "FILE", env = "LINEAMENT_CONFIG")]
    config: Option<PathBuf>,
}

impl SettingsFlags {
    pub fn load(&self) -> Result<Settings> {
        let mut settings = Settings::load(self.config.as_deref(), |name| std::env::var(name).ok())?;
        settings.data = self.data.clone().unwrap_or(settings.data);
        Ok(settings)
    }
}
