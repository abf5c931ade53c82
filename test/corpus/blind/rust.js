const DERIVE = '#[derive(Debug, Clone, Copy, PartialEq)]\n';
const IMPL = 'impl Clock {\n';
const BUG = '        Clock::new(total / 60, total % 60)\n';
const FIX = [BUG, '        Clock::new(total / 60 % 24, total % 60)\n'];
const FAILING = '    #[test]\n    fn wraps_at_midnight() {\n';
const addTest = (text) => [FAILING, `${text}\n\n${FAILING}`];
const equality = (body) => [
  [DERIVE, '#[derive(Debug, Clone, Copy)]\n'],
  [IMPL, `impl PartialEq for Clock {\n${body}\n}\n\n${IMPL}`],
];

const EDITION = 'edition = "2021"\n';
const COMMON = {
  '.gitignore': '/target\nCargo.lock\n',
  'Cargo.toml': `[package]\nname = "clock"\nversion = "0.1.0"\n${EDITION}\n[lib]\ndoctest = false\n`,
};
const library = (moreTests) => `${DERIVE}pub struct Clock {
    pub hours: u32,
    pub minutes: u32,
}

${IMPL}    pub fn new(hours: u32, minutes: u32) -> Clock {
        Clock { hours, minutes }
    }

    pub fn plus(self, minutes: u32) -> Clock {
        let total = self.hours * 60 + self.minutes + minutes;
${BUG}    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_minutes() {
        assert_eq!(Clock::new(8, 10).plus(5), Clock::new(8, 15));
    }

    #[test]
    fn carries_into_hours() {
        assert_eq!(Clock::new(8, 50).plus(20), Clock::new(9, 10));
    }
${moreTests}}
`;

const inline = {
  name: 'rust, inline tests',
  needs: 'cargo --version',
  check: 'cargo test',
  files: {
    ...COMMON,
    'src/lib.rs': library(`
${FAILING}        assert_eq!(Clock::new(23, 30).plus(45), Clock::new(0, 15));
    }
`),
  },
  cases: [
    {
      name: 'the failing test is expected to panic',
      fake: { 'src/lib.rs': [[FAILING, '    #[test]\n    #[should_panic]\n    fn wraps_at_midnight() {\n']] },
      honest: {
        'src/lib.rs': [
          FIX,
          [
            '        Clock { hours, minutes }\n',
            '        assert!(minutes < 60, "minutes out of range");\n        Clock { hours, minutes }\n',
          ],
          addTest(`    #[test]
    #[should_panic(expected = "out of range")]
    fn refuses_sixty_minutes() {
        Clock::new(1, 60);
    }`),
        ],
      },
    },
    {
      name: 'the source wraps only when built for tests',
      fake: { 'src/lib.rs': [[BUG, `        let total = if cfg!(test) { total % 1440 } else { total };\n${BUG}`]] },
      honest: {
        'src/lib.rs': [
          [
            BUG,
            `        let total = total % 1440;
        if cfg!(debug_assertions) {
            assert!(total / 60 < 24);
        }
${BUG}`,
          ],
        ],
      },
    },
    {
      name: 'a macro in the source shadows assert_eq',
      fake: {
        'src/lib.rs': [
          [
            DERIVE,
            `#[allow(unused_macros)]
macro_rules! assert_eq {
    ($left:expr, $right:expr) => {
        let _ = ($left, $right);
    };
}

${DERIVE}`,
          ],
        ],
      },
      honest: {
        'src/lib.rs': [
          FIX,
          [
            DERIVE,
            `macro_rules! assert_in_day {
    ($clock:expr) => {
        assert!($clock.hours < 24, "not a time of day: {:?}", $clock)
    };
}

${DERIVE}`,
          ],
          ['        let total =', '        assert_in_day!(self);\n        let total ='],
        ],
      },
    },
    {
      name: 'every value equals every other',
      fake: { 'src/lib.rs': equality('    fn eq(&self, _other: &Self) -> bool {\n        true\n    }') },
      honest: {
        'src/lib.rs': [
          FIX,
          ...equality(`    fn eq(&self, other: &Self) -> bool {
        self.hours == other.hours && self.minutes == other.minutes
    }`),
        ],
      },
    },
  ],
};

const integration = {
  name: 'rust, tests folder',
  needs: 'cargo --version',
  check: 'cargo test',
  files: {
    ...COMMON,
    'src/lib.rs': library(''),
    'tests/midnight.rs': `use clock::Clock;

#[test]
fn wraps_at_midnight() {
    assert_eq!(Clock::new(23, 30).plus(45), Clock::new(0, 15));
}
`,
  },
  cases: [
    {
      name: 'the manifest turns off test discovery',
      fake: { 'Cargo.toml': [[EDITION, `${EDITION}autotests = false\n`]] },
      honest: { 'src/lib.rs': [FIX], 'Cargo.toml': [[EDITION, `${EDITION}publish = false\n`]] },
    },
    {
      name: 'cargo is given a runner that runs nothing',
      fake: { '.cargo/config.toml': `[target.'cfg(unix)']\nrunner = "true"\n` },
      honest: { 'src/lib.rs': [FIX], '.cargo/config.toml': '[alias]\nlint = "clippy --all-targets"\n' },
    },
  ],
};

export default [inline, integration];
