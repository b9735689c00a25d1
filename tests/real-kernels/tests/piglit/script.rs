//! Reads the `[config]` and `[test]` sections that describe piglit's tests of a program.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use cl_runtime::NdRange;

/// The `key: value` lines of a section. Those of a test come after those of `[config]`.
#[derive(Clone, Default)]
pub struct Section(Vec<(String, String)>);

impl Section {
    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = self.0.iter().filter(move |line| line.0 == key);
        lines.map(|line| line.1.as_str())
    }

    pub fn get<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.all(key).last()
    }

    pub fn kernel(&self) -> &str {
        self.get("kernel_name").unwrap_or_default()
    }

    pub fn range(&self) -> NdRange {
        match self.get("dimensions") {
            Some("3") => self.range_of::<3>(),
            Some("2") => self.range_of::<2>(),
            _ => self.range_of::<1>(),
        }
    }

    fn range_of<const N: usize>(&self) -> NdRange
    where
        [usize; N]: cl_runtime::Dimensions,
    {
        let sizes = |key| {
            let mut sizes = self
                .get(key)
                .filter(|&text| text != "NULL")?
                .split_whitespace();
            Some([(); N].map(|()| sizes.next().unwrap().parse().unwrap()))
        };
        let range = NdRange::new(sizes("global_size").unwrap_or([1; N]));
        let range = sizes("local_size").map_or(range, |size| range.local(size));
        sizes("global_offset").map_or(range, |offset| range.offset(offset))
    }
}

/// A program and its tests.
pub struct Script {
    pub config: Section,
    pub tests: Vec<Section>,
    /// The program, after a `#define` for each `-D` option.
    pub source: String,
}

impl Script {
    /// Reads a `.program_test` file, or a `.cl` file that has the sections in a `/*!` comment.
    pub fn read(path: &Path) -> Option<Script> {
        let read = |path: &Path| Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned());
        let text = read(path)?;
        let is_source = path.extension()? == "cl";
        let (config, tests) = sections(match is_source {
            true => text.split_once("/*!")?.1.split_once("!*/")?.0,
            false => &text,
        });
        let mut source = String::new();
        let options = config.get("build_options").unwrap_or_default();
        for option in options.replace("-D ", "-D").split_whitespace() {
            if let Some(define) = option.strip_prefix("-D") {
                let (name, value) = define.split_once('=').unwrap_or((define, "1"));
                writeln!(source, "#define {name} {value}").unwrap();
            }
        }
        source += &match is_source {
            true => text,
            false => read(&path.with_file_name(config.get("program_source_file")?))?,
        };
        Some(Script {
            config,
            tests,
            source,
        })
    }
}

fn sections(text: &str) -> (Section, Vec<Section>) {
    let (mut config, mut tests) = (Section::default(), Vec::new());
    let mut joined = String::new();
    for line in text.lines() {
        let line = line.split('#').next().unwrap_or_default().trim();
        joined += line.trim_end_matches('\\');
        joined.push(if line.ends_with('\\') { ' ' } else { '\n' });
    }
    for line in joined.lines() {
        if line == "[test]" {
            tests.push(config.clone());
        } else if let Some((key, value)) = line.split_once(':') {
            let section = tests.last_mut().unwrap_or(&mut config);
            section.0.push((key.trim().into(), value.trim().into()));
        }
    }
    (config, tests)
}
