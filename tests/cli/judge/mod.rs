//! `vici judge`.

mod any;
mod checkers;
mod class;
mod export;
mod grade;
mod languages;
mod layouts;
mod marks;
mod packages;
mod points;
mod rules;
mod running;
mod sandbox;
mod sets;
mod shrink;
mod support;
mod test;
