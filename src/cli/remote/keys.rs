//! `lineament keys`.

use clap::Subcommand;
use serde_json::{Value, json};
use ureq::http::Method;
use uuid::Uuid;

use super::client::{Connection, admin_key};
use super::{Query, items, print, text};
use crate::cli::Outcome;
use crate::cli::settings::SettingsFlags;
use crate::service::Scope;

#[derive(Subcommand)]
pub enum Command {
    /// Make a key and print it; it is never shown again
    Create {
        #[arg(long, value_enum)]
        scope: Scope,
        /// The only collection that it opens [default: all]
        #[arg(long)]
        collection: Option<String>,
        /// A reminder of what it is for
        #[arg(long)]
        label: Option<String>,
        #[command(flatten)]
        connection: Connection,
    },
    /// List each key's id, scope, collection and label
    List(Connection),
    /// Print the admin key, from the settings or the data folder
    Admin(SettingsFlags),
    /// Revoke a key by its id
    Revoke {
        /// The id that `keys list` shows
        id: Uuid,
        #[command(flatten)]
        connection: Connection,
    },
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        match self {
            Self::Create { scope, collection, label, connection } => {
                let fields =
                    json!({"scope": scope, "collection": collection, "label": label}).to_string();
                let made = connection.open()?.post("/keys", &Query::new(), fields.as_bytes())?;
                print(json, &made, || text(&made["key"]).to_owned())
            }
            Self::List(connection) => {
                let listed = connection.open()?.get("/keys")?;
                let line = |key: &Value| {
                    let collection = key["collection"].as_str().unwrap_or("(all)");
                    format!(
                        "{}  {:8}  {collection}  {}",
                        text(&key["id"]),
                        text(&key["scope"]),
                        text(&key["label"])
                    )
                };
                print(json, &listed, || match items(&listed["keys"]) {
                    [] => "There is no key but the admin key.".into(),
                    keys => Vec::from_iter(keys.iter().map(line)).join("\n"),
                })
            }
            Self::Admin(flags) => {
                let key = admin_key(&flags.load()?)
                    .ok_or("there is no admin key here; give the service's folder with --data")?;
                print(json, &json!({"key": key}), || key.clone())
            }
            Self::Revoke { id, connection } => {
                connection.open()?.call(
                    Method::DELETE,
                    &format!("/keys/{id}"),
                    &Query::new(),
                    &[],
                )?;
                print(json, &json!({"revoked": id}), || format!("Revoked {id}."))
            }
        }
    }
}
