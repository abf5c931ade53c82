// Old versions of Jest, such as 23, take the module itself for the reporter, and not its default export.
module.exports = require('./jest-reporter.cjs').default;
