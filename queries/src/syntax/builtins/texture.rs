//! How the name of a texture type says what it takes to find a texel.

use crate::base::symbol::Symbol;

#[derive(Clone, Copy)]
pub struct TextureShape {
    /// Of a place in one of its images. A cube has 3, since a direction chooses the place.
    pub dimensions: u32,
    pub is_array: bool,
    pub is_cube: bool,
}

impl TextureShape {
    /// None for an object that is no texture.
    pub fn of(object: Symbol) -> Option<Self> {
        let name = object.as_str();
        let is_array = name.ends_with("Array");
        let shape = name.trim_end_matches("Array").trim_end_matches("MS").as_bytes();
        let (dimensions, is_cube) = match shape {
            [.., count @ b'1'..=b'3', b'D'] => (u32::from(count - b'0'), false),
            [.., b'C', b'u' | b'U', _, _] => (3, true),
            _ => return None,
        };
        Some(Self { dimensions, is_array, is_cube })
    }

    /// The dimensions, and the index of an array.
    pub fn coordinates(self) -> u32 {
        self.dimensions + u32::from(self.is_array)
    }
}
