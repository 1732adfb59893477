// The cells of a table, and their order.

const LONGEST_UNFOLDED = 150;
const LONGEST_UNWRAPPED = 30;

function isName(column) {
    return column.type === 'name' || column.type === 'list';
}

// Words such as "12 to 14" or "3?" stand for numbers.
function holdsNumbers(column, rows) {
    return column.type === 'words' && rows.every(row => row[column.index] === null ||
                                                        /^[-+]?\d[\d.e+]*( to [\d.e+]+|\?)?$/.test(
                                                            data.texts[row[column.index]]));
}

// The places of the rows, in order. Empty cells come last either way.
function sortedPlaces(places, rows, column, descending) {
    const isNumeric = holdsNumbers(column, rows);
    const collator = new Intl.Collator('en', {numeric : true});
    const numbers = text => text.split(' to ').map(parseFloat);
    // A number that is too long for a double comes as text, and is compared in two parts.
    const parts = text => [text.slice(0, -6) * 1e6, Math.sign(text) * text.slice(-6)];
    const keyOf = value => isFigure(column) ? (typeof value === 'string' ? parts(value) : [ value ])
                           : isNumeric      ? numbers(data.texts[value])
                                            : data.texts[value];
    const compare = isFigure(column) || isNumeric
                        ? (a, b) => a[0] - b[0] || a[a.length - 1] - b[b.length - 1]
                        : collator.compare;
    const isEmpty = place => rows[place][column.index] === null;
    return places.filter(place => !isEmpty(place))
        .map(place => [keyOf(rows[place][column.index]), place])
        .sort(([ a ], [ b ]) => compare(a, b) * (descending ? -1 : 1))
        .map(([, place ]) => place)
        .concat(places.filter(isEmpty));
}

function contentOf(column, value, search) {
    return search ? search.marked(column, value) : [ formatCell(column, value) ];
}

// A long text shows two lines until it is asked for, unless a match lies in it.
function foldable(nodes) {
    const text = element('div', {}, ...nodes);
    if (nodes.length > 1 || text.textContent.length <= LONGEST_UNFOLDED) {
        return [ text ];
    }
    const toggle = event => {
        const isFolded = text.classList.toggle('folded');
        event.currentTarget.setAttribute('aria-expanded', !isFolded);
    };
    text.className = 'folded';
    return [
        text, element('button', {
            class : 'unfold',
            click : toggle,
            'aria-expanded' : false,
            'aria-label' : 'Show all of the text'
        })
    ];
}

function barCell(nodes, share) {
    const bar = element('i', {style : {width : `${Math.max(100 * share, 0)}%`}});
    return element('span', {class : 'bar'}, element('span', {}, bar), element('b', {}, ...nodes));
}

// `table` says which column has bars, and which hold numbers.
function drawCell(table, column, row, search) {
    const value = row[column.index];
    const text = formatCell(column, value);
    let nodes = contentOf(column, value, search);
    let kind = table.numeric.has(column)         ? 'figure'
               : text.length > LONGEST_UNWRAPPED ? 'prose'
                                                 : 'words';
    if (uncertainCells(row, table.columns).includes(column.index)) {
        nodes = [ element('span', {class : 'uncertain'}, ...nodes) ];
    }
    if (column === table.bar && value !== null) {
        nodes = [ barCell(nodes, value / table.longestBar) ];
    } else if (column.type === 'link' && text) {
        [kind, nodes] = [ 'link', [ element('a', {href : `./${text}`}, column.title) ] ];
    } else if (isName(column)) {
        [kind, nodes] = [ 'name', foldable(nodes) ];
    } else if (/^(SUCCESS|SKIPPED|PARTIAL|FAILURE)$/.test(text)) {
        nodes = [ element('span', {class : `status ${text.toLowerCase()}`}, ...nodes) ];
    }
    const roles = `${column === table.name ? ' lead' : ''}${value === null ? ' empty' : ''}`;
    return element('td', {class : kind + roles, 'data-title' : column.title}, ...nodes);
}

// Below a variant's figures stand its shapes, and the kernels that most of its calls ran.
function drawShapes(table, row, search) {
    const line = (column, value, more = '') =>
        element('div', {class : 'shape'}, element('small', {}, column.title + more),
                element('span', {}, ...foldable(contentOf(column, value, search))));
    const lines = table.shapes.filter(({index}) => row[index] !== null)
                      .map(column => line(column, row[column.index]));
    for (const {index} of table.children.filter(column => row[column.index])) {
        const {columns, rows} = unpack(row[index]);
        if (rows.length && columns[0].type === 'list') {
            lines.push(
                line(columns[0], rows[0][0], rows.length > 1 ? ` (1 of ${rows.length})` : ''));
        }
    }
    return lines;
}

function drawDefinitions(columns) {
    const entries = columns.map(column => element('div', {}, element('dt', {}, column.title),
                                                  element('dd', {}, column.definition)));
    return element('details', {}, element('summary', {}, 'What the columns mean'),
                   element('dl', {}, ...entries));
}
