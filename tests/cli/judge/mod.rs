//! `vici judge`.

mod any;
mod checkers;
mod class;
mod grade;
mod languages;
mod layouts;
mod packages;
mod points;
mod rules;
mod running;
mod sets;
mod shrink;
mod support;
mod test;
