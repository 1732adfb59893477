// Checks the syntax of the style sheets named, and each value against its property.

const css = require('css-tree');
const fs = require('fs');

for (const filename of process.argv.slice(2)) {
    const fail = (line, message) => {
        console.error(`${filename}:${line}: ${message}`);
        process.exitCode = 1;
    };
    const onParseError = error => fail(error.line, error.message);
    const sheet = css.parse(fs.readFileSync(filename, 'utf8'), {positions : true, onParseError});
    css.walk(sheet, ({type, property, value, loc}) => {
        // Custom and prefixed properties have no published grammar.
        const isCheckable = type === 'Declaration' && !property.startsWith('-') &&
                            !/var\(|-webkit-/.test(css.generate(value));
        const error = isCheckable && css.lexer.matchProperty(property, value).error;
        if (error) {
            fail(loc.start.line, error.message);
        }
    });
}
