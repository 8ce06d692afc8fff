use std::collections::VecDeque;

/// The start and the end of a stream of any length.
#[derive(Clone, Debug)]
pub struct Clip {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    head_limit: usize,
    tail_limit: usize,
    cut: u64,
}

impl Clip {
    /// Keeps the first `head` and the last `tail` bytes.
    pub fn new(head: usize, tail: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), head_limit: head, tail_limit: tail, cut: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.head_limit - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.tail_limit);
        self.tail.drain(..excess);
        self.cut += excess as u64;
    }

    /// How many bytes are missing from the middle.
    pub fn cut(&self) -> u64 {
        self.cut
    }

    /// What was kept. A cut shows as a line of its own, and takes any character that it split with it.
    pub fn text(&self) -> String {
        let (front, back) = self.tail.as_slices();
        if self.cut == 0 {
            return String::from_utf8_lossy(&[&self.head, front, back].concat()).into_owned();
        }
        let tail = [front, back].concat();
        let (head, tail) = (String::from_utf8_lossy(&self.head), String::from_utf8_lossy(&tail));
        let broken = char::REPLACEMENT_CHARACTER;
        format!("{}\n[… {} bytes cut …]\n{}", head.trim_end_matches(broken), self.cut, tail.trim_start_matches(broken))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clipped(text: &str) -> String {
        let mut clip = Clip::new(4, 5);
        text.as_bytes().chunks(2).for_each(|piece| clip.push(piece));
        clip.text()
    }

    #[test]
    fn p8_a_cut_is_shown_and_leaves_no_broken_character() {
        assert_eq!(clipped("天气好"), "天气好");
        assert_eq!(clipped("天气很好😀"), "天\n[… 7 bytes cut …]\n😀");
    }
}
