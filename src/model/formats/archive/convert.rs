//! Moving values between the model and the archive's own types.

/// A conversion like `Into`. It is a trait of our own because `Into` cannot be implemented for an
/// `Option` or a `Vec` of convertible values.
pub trait Convert<T> {
    fn convert(self) -> T;
}

impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
    fn convert(self) -> Option<B> {
        self.map(A::convert)
    }
}

impl<A: Convert<B>, B> Convert<Vec<B>> for Vec<A> {
    fn convert(self) -> Vec<B> {
        self.into_iter().map(A::convert).collect()
    }
}

/// Declares types that are archived as they are, such as numbers, text, hashes and words.
macro_rules! unconverted {
    ($($name:ty),+) => {$(
        impl Convert<$name> for $name {
            fn convert(self) -> Self {
                self
            }
        }
    )+};
}

/// Declares an archived struct, and its conversions to and from a model struct with the same fields. When the model
/// gains a field this stops compiling, so the format never changes by accident.
macro_rules! archived {
    ($name:ident for $model:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty),+ $(,)? }) => {
        #[derive(Debug, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $($(#[$attribute])* $field: $kind),+
        }

        impl Convert<$model> for $name {
            fn convert(self) -> $model {
                $model { $($field: self.$field.convert()),+ }
            }
        }

        impl Convert<$name> for $model {
            fn convert(self) -> $name {
                $name { $($field: self.$field.convert()),+ }
            }
        }
    };
}

pub(super) use {archived, unconverted};
