//! `vici judge`.

mod any;
mod checkers;
mod class;
mod contest;
mod export;
mod grade;
mod interaction;
mod languages;
mod layouts;
mod marks;
mod packages;
mod points;
mod refusals;
mod rules;
mod running;
mod sandbox;
mod scores;
mod sets;
mod shrink;
mod support;
mod test;
mod timing;
mod validators;
