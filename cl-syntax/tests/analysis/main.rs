//! The analysis behind safe launch, without a driver.

mod facts;
mod launch;
mod limits;
mod snapshots;

use launch::check_file;

#[test]
fn guards() {
    check_file(include_str!("guards.txt"));
}

#[test]
fn arithmetic() {
    check_file(include_str!("arithmetic.txt"));
}

#[test]
fn loops() {
    check_file(include_str!("loops.txt"));
}

#[test]
fn memory() {
    check_file(include_str!("memory.txt"));
}

#[test]
fn undefined_behaviour() {
    check_file(include_str!("undefined.txt"));
}

#[test]
fn whole_programs() {
    check_file(include_str!("programs.txt"));
}
