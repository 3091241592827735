//! Lists with the wrong separator.

use super::types::BadValue;
use crate::check::draft::Severity;
use crate::settings::Setting;
use crate::spark::key;

pub fn judge(Setting { key, value, .. }: &Setting) -> Option<BadValue> {
    if key.ends_with(".extraClassPath") || key.ends_with(".extraLibraryPath") {
        let cause = "is read as one entry, because the entries of a path are separated by `:`";
        return value.contains([',', ';']).then(|| {
            BadValue::corrected(Severity::Doubtful, cause, &value.replace([',', ';'], ":").replace(": ", ":"))
        });
    }
    if [&key::JARS, &key::PY_FILES, &key::FILES, &key::ARCHIVES].contains(&key) {
        let ends = [".jar", ".py", ".zip", ".egg", ".gz"]
            .into_iter()
            .flat_map(|ending| [":", ";", " "].map(|separator| (ending, separator)));
        let corrected = ends.fold(value.trim().replace(" ,", ","), |list, (ending, separator)| {
            list.replace(&format!("{ending}{separator}"), &format!("{ending},"))
        });
        let cause = "is read as one file, because the items of a list are separated by commas";
        return (corrected != value.trim().replace(" ,", ","))
            .then(|| BadValue::corrected(Severity::Breaks, cause, &corrected));
    }
    let is_coordinate = |item: &str| item.trim().is_empty() || item.split([':', '/']).count() == 3;
    (*key == key::PACKAGES && !value.contains("${") && !value.split(',').all(is_coordinate)).then(|| {
        BadValue::advised(
            Severity::Breaks,
            "is not a list of Maven coordinates",
            "write each as group:artifact:version, with commas between",
        )
    })
}
