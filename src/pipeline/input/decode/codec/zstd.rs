//! zstd. A call that fails does not say what it wrote, so a call either reads or writes.

use std::io;

use zstd::zstd_safe::zstd_sys::ZSTD_ErrorCode;
use zstd::zstd_safe::{DCtx, DParameter, ErrorCode, InBuffer, OutBuffer, get_error_name};

use super::{Codec, CodecMode, CodecStep, DecodeError, PartState};

pub(super) fn new(mode: CodecMode) -> io::Result<DCtx<'static>> {
    let mut context = DCtx::try_create().ok_or(io::ErrorKind::OutOfMemory)?;
    let limited = context.set_parameter(DParameter::WindowLogMax(mode.window_log()));
    limited.map_err(|code| io::Error::other(get_error_name(code)))?;
    Ok(context)
}

impl Codec for DCtx<'static> {
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> CodecStep {
        let mut input = InBuffer::around(input);
        let mut output = OutBuffer::around(output);
        let mut hint = self.decompress_stream(&mut output, &mut InBuffer::around(&[]));
        if matches!(hint, Ok(1..)) && output.pos() == 0 {
            hint = self.decompress_stream(&mut OutBuffer::around(&mut [][..]), &mut input);
        }
        let read = input.pos();
        let written = output.pos();
        let state = match hint {
            Ok(0) => PartState::Between,
            Ok(_) => PartState::after(read + written),
            Err(code) => PartState::Failed(decode_error(code)),
        };
        CodecStep { read, written, state }
    }
}

fn decode_error(code: ErrorCode) -> DecodeError {
    let has_kind = |kind: ZSTD_ErrorCode| code.wrapping_neg() == kind as usize;
    if has_kind(ZSTD_ErrorCode::ZSTD_error_frameParameter_windowTooLarge) {
        DecodeError::LargeWindow
    } else if has_kind(ZSTD_ErrorCode::ZSTD_error_memory_allocation) {
        DecodeError::NoMemory
    } else {
        DecodeError::Damaged(get_error_name(code).to_lowercase())
    }
}
