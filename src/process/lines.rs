use std::mem::take;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

/// The longest line that is kept, in bytes.
pub const LINE_LIMIT: usize = 64 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    /// Without its newline. A line is handed over whole, so no character is ever split.
    Whole(Vec<u8>),
    /// A line of this many bytes was skipped.
    TooLong(usize),
}

/// Reads lines, and never holds more than one line's limit.
pub struct Lines<R> {
    reader: BufReader<R>,
    limit: usize,
    line: Vec<u8>,
    skipped: usize,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(reader: R, limit: usize) -> Self {
        Self { reader: BufReader::with_capacity(64 << 10, reader), limit, line: Vec::new(), skipped: 0 }
    }

    /// `None` at the end. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            let room = self.limit + 1 - self.line.len();
            // A pipe that fails has ended, and how its process exited tells the rest.
            let _ = (&mut self.reader).take(room as u64).read_until(b'\n', &mut self.line).await;
            let complete = self.line.pop_if(|byte| *byte == b'\n').is_some();
            if self.line.len() > self.limit {
                self.skipped += self.line.len();
                self.line.clear();
                continue;
            }
            return match (take(&mut self.skipped), take(&mut self.line)) {
                (0, line) => (complete || !line.is_empty()).then_some(Line::Whole(line)),
                (skipped, rest) => Some(Line::TooLong(skipped + rest.len())),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tokio::io::AsyncWriteExt;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

        #[test]
        fn p8_lines_are_the_same_however_reads_are_split_or_cancelled(
            text in "[a天😀\n]{0,60}", chunk in 1..9usize, limit in 1..24usize,
        ) {
            let (mut writer, reader) = tokio::io::duplex(1024);
            let mut lines = Lines::new(reader, limit);
            let mut got = Vec::new();
            for piece in text.as_bytes().chunks(chunk) {
                writer.write_all(piece).now_or_never().unwrap().unwrap();
                got.extend(std::iter::from_fn(|| lines.next().now_or_never().flatten()));
                prop_assert!(lines.line.len() <= limit);
            }
            drop(writer);
            got.extend(std::iter::from_fn(|| lines.next().now_or_never().unwrap()));

            let expected = text.split_terminator('\n').map(|line| match line.len() {
                length if length > limit => Line::TooLong(length),
                _ => Line::Whole(line.into()),
            });
            prop_assert_eq!(got, expected.collect::<Vec<_>>());
        }
    }
}
