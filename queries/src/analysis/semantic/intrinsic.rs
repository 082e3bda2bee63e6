//! The result types of intrinsic functions.

use super::{Intrinsic, Shape, Type};

impl Intrinsic {
    pub fn result<'a>(self, arguments: &[&Type<'a>]) -> Type<'a> {
        let common = || arguments.iter().map(|&ty| ty.clone()).reduce(|a, b| a.common(&b)).unwrap_or(Type::Unknown);
        match (self, arguments) {
            (Self::PerComponent(None) | Self::WritesArguments, _) => common(),
            (Self::PerComponent(Some(scalar)), _) => common().with_scalar(scalar),
            (Self::Reduction(fixed), _) => match fixed.or(common().scalar()) {
                Some(scalar) => Type::scalar_of(scalar),
                None => Type::Unknown,
            },
            (Self::Transpose, [Type::Numeric(scalar, Shape::Matrix { rows, columns }, _)]) => {
                Type::Numeric(*scalar, Shape::Matrix { rows: *columns, columns: *rows }, None)
            }
            (Self::Multiply, [Type::Numeric(a, left, _), Type::Numeric(b, right, _)]) => {
                let shape = match (*left, *right) {
                    (Shape::Scalar, shape) | (shape, Shape::Scalar) => shape,
                    (Shape::Vector(_), Shape::Vector(_)) => Shape::Scalar,
                    (Shape::Vector(_), Shape::Matrix { columns, .. }) => Shape::Vector(columns),
                    (Shape::Matrix { rows, .. }, Shape::Vector(_)) => Shape::Vector(rows),
                    (Shape::Matrix { rows, .. }, Shape::Matrix { columns, .. }) => Shape::Matrix { rows, columns },
                };
                Type::Numeric(*a.max(b), shape, None)
            }
            _ => Type::Unknown,
        }
    }
}
