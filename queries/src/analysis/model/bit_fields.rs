//! Which bit fields of a struct share one integer.

/// Follows a struct's fields in order. Neighbours share an integer if it has room and their keys are equal;
/// DXC's two back ends differ in what they compare.
pub struct BitFieldPacker<Key> {
    /// The key of the last integer, and its bits that are left.
    open: Option<(Key, u32)>,
}

impl<Key> Default for BitFieldPacker<Key> {
    fn default() -> Self {
        Self { open: None }
    }
}

impl<Key: PartialEq> BitFieldPacker<Key> {
    /// Notes a field that is no bit field.
    pub fn close(&mut self) {
        self.open = None;
    }

    /// Notes a bit field whose type has `bytes` bytes. True if it joins the field before it.
    pub fn joins(&mut self, key: Key, bytes: u32, width: u32) -> bool {
        if let Some((open, left)) = &mut self.open
            && *open == key
            && width <= *left
        {
            *left -= width;
            return true;
        }
        self.open = Some((key, (bytes * 8).saturating_sub(width)));
        false
    }
}
