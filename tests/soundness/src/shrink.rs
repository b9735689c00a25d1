//! Makes a failing kernel smaller, by dropping lines and blocks and by simplifying expressions.
//!
//! Lines that make a loop terminate go only with their whole block.

/// The smallest variant of `source` that this finds for which `fails` still holds.
pub fn shrink(source: &str, fails: &mut dyn FnMut(&str) -> bool) -> String {
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    loop {
        let before = lines.clone();
        for step in [without_lines, with_simpler_line] {
            for index in (0..lines.len()).rev() {
                while index < lines.len()
                    && let Some(smaller) = step(&lines, index)
                        .into_iter()
                        .find(|lines| fails(&lines.join("\n")))
                {
                    lines = smaller;
                }
            }
        }
        if lines == before {
            return lines.join("\n");
        }
    }
}

/// Variants without the statement that starts at `index`, or without just its braces.
pub fn without_lines(lines: &[String], index: usize) -> Vec<Vec<String>> {
    let mut depth = 0;
    let end = (index..lines.len()).find(|&end| {
        depth +=
            lines[end].matches('{').count() as isize - lines[end].matches('}').count() as isize;
        depth <= 0
    });
    let Some(end) = end.filter(|&end| depth == 0 && (end > index || !ends_a_loop(&lines[index])))
    else {
        return Vec::new();
    };
    let (before, after) = (&lines[..index], &lines[end + 1..]);
    let mut variants = vec![[before, after].concat()];
    if end > index {
        variants.push([before, &lines[index + 1..end], after].concat());
    }
    variants
}

/// Variants in which one parenthesised expression gives way to one of its parts.
fn with_simpler_line(lines: &[String], index: usize) -> Vec<Vec<String>> {
    let line = &lines[index];
    if ends_a_loop(line) || !line.starts_with(' ') {
        return Vec::new();
    }
    let mut variants = Vec::new();
    for (start, _) in line.match_indices('(') {
        let (mut depth, mut part_start, mut parts) = (0, start + 1, Vec::new());
        for (at, character) in line.char_indices().skip_while(|&(at, _)| at < start) {
            depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
            if depth == 0 || (depth == 1 && character == ' ') {
                parts.push(line[part_start..at].trim_end_matches(','));
                part_start = at + 1;
            }
            if depth == 0 {
                let before =
                    line[..start].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
                let operands = parts
                    .iter()
                    .filter(|part| part.contains(char::is_alphanumeric));
                for operand in operands.filter(|_| parts.len() > 1) {
                    let mut variant = lines.to_vec();
                    variant[index] = format!("{before}{operand}{}", &line[at + 1..]);
                    variants.push(variant);
                }
                break;
            }
        }
    }
    variants
}

fn ends_a_loop(line: &str) -> bool {
    ["for (", "while (", "turns", "goto again"]
        .iter()
        .any(|word| line.contains(word))
}
