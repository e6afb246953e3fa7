//! zstd. A call that fails does not say what it wrote, so a block is written by other calls than
//! read it.

use std::io;

use zstd::zstd_safe::zstd_sys::ZSTD_ErrorCode;
use zstd::zstd_safe::{DCtx, DParameter, ErrorCode, InBuffer, OutBuffer, get_error_name};

use super::{Codec, Fault, Mode, State, Step};

pub(super) fn new(mode: Mode) -> io::Result<DCtx<'static>> {
    let mut context = DCtx::try_create().ok_or(io::ErrorKind::OutOfMemory)?;
    let limited = context.set_parameter(DParameter::WindowLogMax(mode.window_log()));
    limited.map_err(|code| io::Error::other(get_error_name(code)))?;
    Ok(context)
}

impl Codec for DCtx<'static> {
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        let mut input = InBuffer::around(input);
        let mut output = OutBuffer::around(output);
        let mut wanted = self.decompress_stream(&mut output, &mut InBuffer::around(&[]));
        if matches!(wanted, Ok(1..)) && output.pos() == 0 {
            wanted = self.decompress_stream(&mut OutBuffer::around(&mut [][..]), &mut input);
        }
        let (read, written) = (input.pos(), output.pos());
        let state = match wanted {
            Ok(0) => State::Between,
            Ok(_) => State::after(read + written),
            Err(code) => State::Failed(fault(code)),
        };
        Step { read, written, state }
    }
}

fn fault(code: ErrorCode) -> Fault {
    let is = |kind: ZSTD_ErrorCode| code.wrapping_neg() == kind as usize;
    if is(ZSTD_ErrorCode::ZSTD_error_frameParameter_windowTooLarge) {
        Fault::LargeWindow
    } else if is(ZSTD_ErrorCode::ZSTD_error_memory_allocation) {
        Fault::NoMemory
    } else {
        Fault::Damaged(get_error_name(code).to_lowercase())
    }
}
