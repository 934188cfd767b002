//! Files written by many programs over thirty years all decode.

use lineament::dataset::Table;
use lineament::vision::decode;

use crate::data;

#[test]
fn every_research_picture_decodes() {
    for manifest in ["caltech", "groups", "lfw", "orl", "pie", "scenes", "yale", "yaleb"] {
        let table = Table::read(&data(&format!("{manifest}.csv")), &["path"]).unwrap();
        for path in table.rows().map(|row| row.path("path").unwrap()) {
            let decoded = decode::grey(&std::fs::read(&path).unwrap());
            assert!(decoded.is_ok(), "{}: {}", path.display(), decoded.unwrap_err());
        }
    }
}
