// Finds what a reader types or pastes. Letter case and spaces do not count, and a shape may be
// written as [8, 4], (8,4), 8x4 or torch.Size([8, 4]).

const ALIKE = {
    '(' : '[',
    ')' : ']',
    '\'' : '"',
    'µ' : 'u',
    'μ' : 'u',
    '×' : ',',
    '−' : '-'
};

// It keeps the length, so that a match has the same place in the text.
function simplified(text) {
    return text.replace(/\p{Lu}/gu, letter => letter.toLowerCase().slice(0, letter.length))
        .replace(/[()'µμ×−]/g, sign => ALIKE[sign])
        .replace(/(\d\s*)x(?=\s*\d)/g, '$1,');
}

function squeezed(text) {
    return simplified(text).replace(/\s/g, '');
}

let squeezedTexts = null;

class Search {
    // Pasted cells have tabs between them, and a shortened name has an ellipsis. A row must hold
    // each part.
    constructor(words) {
        const bare = words.replace(/torch\.size\((.*?)\)/gi, '$1').replace(/≈/g, '');
        this.terms = bare.split(/\t|…|\.\.\./).map(squeezed).filter(Boolean);
        squeezedTexts = squeezedTexts || data.texts.map(squeezed);
        this.found = this.terms.map(term => squeezedTexts.map(text => text.includes(term)));
        this.figures = this.terms.map(term => /^[-+]?\d[\d,.]*[a-z%]{0,3}$/.test(term));
    }

    // A figure must match whole, with or without its unit.
    holds(column, value, term) {
        if (value === null || column.type === 'table' ||
            (isFigure(column) && !this.figures[term])) {
            return false;
        }
        if (!isFigure(column)) {
            return this.found[term][value];
        }
        const text = formatCell(column, value).toLowerCase().replace('µ', 'u');
        const number = text.split(/[ %]/)[0];
        return [ text.replace(' ', ''), number, number.replace(/[,+]/g, '') ].includes(
            this.terms[term]);
    }

    isInRow(columns, row, term) {
        return columns.some(column => this.holds(column, row[column.index], term));
    }

    isInTable(packed, term) {
        const {columns, rows} = unpack(packed);
        return rows.some(row => this.isUnder(columns, row, term));
    }

    isUnder(columns, row, term) {
        return this.isInRow(columns, row, term) ||
               columns.some(({type, index}) =>
                                type === 'table' && row[index] && this.isInTable(row[index], term));
    }

    matches(columns, row) {
        return this.terms.every((_, term) => this.isUnder(columns, row, term));
    }

    matchesItself(columns, row) {
        return this.terms.every((_, term) => this.isInRow(columns, row, term));
    }

    touches(columns, row) {
        return this.terms.some((_, term) => this.isUnder(columns, row, term));
    }

    touchesTable(packed) {
        return this.terms.some((_, term) => this.isInTable(packed, term));
    }

    // The cell's text as nodes, with each term's first match marked.
    marked(column, value) {
        const text = formatCell(column, value);
        const terms = this.terms.filter((_, term) => this.holds(column, value, term));
        if (!terms.length || isFigure(column)) {
            return [ terms.length ? element('mark', {}, text) : text ];
        }
        const places = [...text.matchAll(/\S/g) ].map(match => match.index);
        const starts = terms.map(term => [squeezedTexts[value].indexOf(term), term.length]);
        const nodes = [];
        let done = 0;
        for (const [start, length] of starts.sort((a, b) => a[0] - b[0])) {
            const [from, to] = [ Math.max(places[start], done), places[start + length - 1] + 1 ];
            if (to > from) {
                nodes.push(text.slice(done, from), element('mark', {}, text.slice(from, to)));
                done = to;
            }
        }
        return [...nodes, text.slice(done) ];
    }
}

function searchFor(words) {
    const search = words.trim() ? new Search(words) : null;
    return search && search.terms.length ? search : null;
}
