//! Inputs, outputs and in-place runs, for every subcommand that has them.

mod archives;
mod attributes;
mod changes;
mod compression;
mod faults;
mod full_disk;
mod in_place;
mod inputs;
mod live_folders;
mod memory;
mod outputs;
mod parallel_decoding;
mod released;
mod selection;
mod shards;
mod supervisor;
mod text;
mod threads;
mod undo;
