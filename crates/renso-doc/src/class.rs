//! The classes that generalise a noun: JUMAN's categories and IREX's named-entity classes.

use serde::{Deserialize, Serialize};

/// An enum whose variants have fixed names in text and fixed numbers in stored files.
#[macro_export]
macro_rules! named {
    ($(#[$doc:meta])* $type:ident { $($(#[$about:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type { $($(#[$about])* #[doc = concat!("`", $name, "`")] $variant,)* }

        impl $type {
            /// All variants, in declaration order.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// The name of the variant in text.
            pub const fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// Returns the variant with this [`name`](Self::name).
            #[inline]
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

named! {
    /// JUMAN's semantic category of a common noun.
    #[derive(Serialize, Deserialize)]
    Category {
        Person "人",
        Organization "組織・団体",
        Animal "動物",
        AnimalPart "動物-部位",
        Plant "植物",
        PlantPart "植物-部位",
        Food "人工物-食べ物",
        Clothing "人工物-衣類",
        Vehicle "人工物-乗り物",
        Money "人工物-金銭",
        Artifact "人工物-その他",
        NaturalObject "自然物",
        Facility "場所-施設",
        FacilityPart "場所-施設部位",
        NaturalPlace "場所-自然",
        Position "場所-機能",
        Place "場所-その他",
        Abstraction "抽象物",
        Shape "形・模様",
        Color "色",
        Quantity "数量",
        Time "時間",
    }
}

named! {
    /// IREX's class of a named entity.
    #[derive(Serialize, Deserialize)]
    EntityClass {
        Organization "ORGANIZATION",
        Person "PERSON",
        Location "LOCATION",
        Artifact "ARTIFACT",
        Date "DATE",
        Time "TIME",
        Money "MONEY",
        Percent "PERCENT",
    }
}

/// A set of categories, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Categories(pub u32);

impl Categories {
    /// Reads JUMAN's list, such as `人;場所-その他`.
    pub fn parse(names: &str) -> Self {
        Self(names.split([';', ':']).filter_map(Category::from_name).fold(0, |bits, c| bits | 1 << c as u32))
    }

    /// Whether `category` is in the set.
    pub fn contains(self, category: Category) -> bool {
        self.0 >> category as u32 & 1 == 1
    }

    /// The categories, in declaration order.
    pub fn iter(self) -> impl Iterator<Item = Category> {
        Category::ALL.into_iter().filter(move |&category| self.contains(category))
    }
}
