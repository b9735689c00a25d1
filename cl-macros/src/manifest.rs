//! Finds what the user's `Cargo.toml` calls `cl-runtime`.
//!
//! `proc-macro-crate` does this too, but its `toml_edit` takes twice as long to compile as `toml`.

use std::fs;
use std::path::Path;

use toml::de::{DeTable, DeValue};

const RUNTIME: &str = "cl-runtime";

/// The key under which the package in `folder` depends on the runtime, as the name of a crate.
pub fn runtime_name(folder: &Path) -> Option<String> {
    find(folder, &|folder| {
        fs::read_to_string(folder.join("Cargo.toml")).ok()
    })
}

/// `read` gives the text of the manifest in a folder.
fn find(folder: &Path, read: &dyn Fn(&Path) -> Option<String>) -> Option<String> {
    let text = read(folder)?;
    let manifest = parse(&text)?;
    let inherited = match get(&manifest, &["package", "workspace"]).and_then(DeValue::as_str) {
        Some(root) => workspace_keys(&read(&folder.join(root))?),
        None => (folder.ancestors()).find_map(|root| workspace_keys(&read(root)?)),
    };
    let is_runtime = |key: &str, dependency: &DeValue| match get(dependency, &["workspace"]) {
        Some(_) => inherited.iter().flatten().any(|known| known == key),
        None => package(key, dependency) == RUNTIME,
    };
    let targets = entries(&manifest, &["target"]).map(|(_, target)| target);
    for scope in [&manifest].into_iter().chain(targets) {
        for kind in ["dependencies", "dev-dependencies", "build-dependencies"] {
            for (key, dependency) in entries(scope, &[kind]) {
                if is_runtime(key, dependency) {
                    return Some(key.replace('-', "_"));
                }
            }
        }
    }
    None
}

/// The keys under which members can inherit the runtime, if `text` is a workspace's root.
fn workspace_keys(text: &str) -> Option<Vec<String>> {
    let manifest = parse(text)?;
    let keys = entries(get(&manifest, &["workspace"])?, &["dependencies"])
        .filter(|(key, dependency)| package(key, dependency) == RUNTIME)
        .map(|(key, _)| key.to_owned());
    Some(keys.collect())
}

fn package<'a>(key: &'a str, dependency: &'a DeValue) -> &'a str {
    (get(dependency, &["package"]).and_then(DeValue::as_str)).unwrap_or(key)
}

fn parse(text: &str) -> Option<DeValue<'_>> {
    Some(DeValue::Table(DeTable::parse(text).ok()?.into_inner()))
}

fn get<'a>(value: &'a DeValue<'a>, path: &[&str]) -> Option<&'a DeValue<'a>> {
    (path.iter()).try_fold(value, |value, &key| Some(value.get(key)?.get_ref()))
}

/// The keys and values of the table at `path`, if there is one.
fn entries<'a>(
    value: &'a DeValue<'a>,
    path: &[&str],
) -> impl Iterator<Item = (&'a str, &'a DeValue<'a>)> + use<'a> {
    let table = get(value, path).and_then(DeValue::as_table);
    (table.into_iter().flatten()).map(|(key, value)| (&**key.get_ref(), value.get_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOT: &str = "[workspace.dependencies]\ngpu = { package = 'cl-runtime' }\nlog = '1'";

    /// The package is in `top/member`, and both `top` and `top/member/other` are workspaces.
    #[track_caller]
    fn check(manifest: &str, expected: Option<&str>) {
        let other = ROOT.replace("gpu", "other");
        let files = [
            ("top", ROOT),
            ("top/member", manifest),
            ("top/member/other", &other),
        ];
        let read = |folder: &Path| {
            let file = files.iter().find(|(name, _)| folder == Path::new(name));
            file.map(|(_, text)| (*text).to_owned())
        };
        assert_eq!(find(Path::new("top/member"), &read).as_deref(), expected);
    }

    #[test]
    fn a_dependency_is_found_in_any_table_and_spelling() {
        check("[dependencies]\ncl-runtime = '1'", Some("cl_runtime"));
        for manifest in [
            "[dependencies]\nlog = '1'\nmy-cl = { package = 'cl-runtime' }",
            "[dependencies]\ncl-runtime.package = 'other'\nmy-cl.package = 'cl-runtime'",
            "[dev-dependencies.my-cl]\npackage = \"cl-runtime\"",
            "[build-dependencies]\nmy_cl.package = 'cl-runtime'",
            "[target.'cfg(unix)'.dependencies]\n\"my-cl\".package = 'cl-runtime'",
        ] {
            check(manifest, Some("my_cl"));
        }
    }

    #[test]
    fn an_inherited_dependency_is_looked_up_in_its_own_workspace() {
        let inherits = "[dependencies]\nlog.workspace = true\ngpu.workspace = true\n\
            other.workspace = true\nown.workspace = true\n";
        check(inherits, Some("gpu"));
        let elsewhere = format!("[package]\nworkspace = 'other'\n{inherits}");
        check(&elsewhere, Some("other"));
        let its_own_root = format!("{inherits}{}", ROOT.replace("gpu", "own"));
        check(&its_own_root, Some("own"));
    }

    #[test]
    fn a_manifest_without_the_runtime_gives_no_name() {
        check("[dependencies]\nlog.workspace = true", None);
        check("dependencies = 1", None);
        check("[dependencies", None);
    }
}
