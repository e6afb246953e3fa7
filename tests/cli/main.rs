//! The command, as its users meet it. One module a topic.

#![cfg(unix)]

mod attributes;
mod bench;
mod caesar;
mod changes;
mod conquest;
mod crack;
mod faults;
mod in_place;
mod judge_any;
mod judge_checkers;
mod judge_class;
mod judge_grade;
mod judge_languages;
mod judge_layouts;
mod judge_packages;
mod judge_points;
mod judge_rules;
mod judge_running;
mod judge_sets;
mod judge_shrink;
mod judge_support;
mod judge_test;
mod limits;
mod live_folders;
mod manual;
mod parts;
mod shards;
mod sinks;
mod sources;
mod stored;
mod support;
mod terminal;
mod threads;
mod tools;
mod undo;
