// Tables that sort, search and open. Only the rows in sight are made, so size does not slow them.

const PAGE_ROWS = 20;
const FIRST_DETAILS = 5;
const MOST_PRINTED = 2000;
const SEARCHABLE_FROM = 8;
const OPENED_BY_SEARCH = 3;
const MOST_COLUMNS_ON_PAPER = 7;
const LONGEST_NAME_ON_PAPER = 100;

let isPrinting = false;

// `key` names the table in the address. A row is named by its place before any sorting.
class Table {
    constructor(packed, key, {limit = PAGE_ROWS, bars = false, search = null, choose = null}) {
        Object.assign(this, unpack(packed), {key, limit, choose, outerSearch : search});
        const used = this.columns.filter(
            ({index, type, isAlwaysShown}) =>
                isAlwaysShown || this.rows.some(row => row[index] !== null &&
                                                       (type !== 'table' || row[index][1].length)));
        this.children = used.filter(column => column.type === 'table');
        this.shapes = used.filter(column => column.type === 'json');
        this.shown = used.filter(column => column.type !== 'table' && column.type !== 'json');
        this.name = used.find(isName);
        this.numeric = new Set(
            this.shown.filter(column => isFigure(column) || holdsNumbers(column, this.rows)));
        this.bar = bars && used.find(column => column.type === 'percent');
        this.longestBar = this.bar && largest(this.rows.map(row => row[this.bar.index]), 1e-9);
        this.hasLongNames =
            this.name && this.rows.some(row => formatCell(this.name, row[this.name.index]).length >
                                               LONGEST_NAME_ON_PAPER);
        this.chosen = -1;
        this.node = element('div');
    }

    openPlaces() {
        return address.get(`${this.key}.open`).split('_').filter(Boolean).map(Number);
    }

    setOpen(place, isOpen, merges) {
        const places = this.openPlaces().filter(other => other !== place);
        address.set(`${this.key}.open`, (isOpen ? [...places, place ] : places).join('_'), merges);
    }

    sorting() {
        const [index, direction] = address.get(`${this.key}.sort`).split('-');
        const column = index ? this.shown.find(one => one.index === Number(index)) : undefined;
        return {column, descending : direction === 'down'};
    }

    heading(column) {
        const {column : sorted, descending} = this.sorting();
        const sort = () => {
            const down = sorted === column ? !descending : this.numeric.has(column);
            address.set(`${this.key}.sort`, `${column.index}-${down ? 'down' : 'up'}`);
            this.draw();
        };
        const button = element('button', {click : sort, 'data-key' : `${this.key}:${column.index}`},
                               column.title);
        const cell = element(
            'th', {class : this.numeric.has(column) ? 'figure' : '', title : column.definition},
            button);
        if (sorted === column) {
            cell.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
        }
        return cell;
    }

    // The tables of a row in which the search matches, if the row itself does not.
    matchingChildren(row) {
        const {search} = this;
        return !search || search.matchesItself(this.columns, row)
                   ? []
                   : this.children.filter(({index}) =>
                                              row[index] && search.touchesTable(row[index]));
    }

    details(place, width) {
        const row = this.rows[place];
        const matching = this.matchingChildren(row);
        const cell = element('td', {colspan : width});
        for (const column of matching.length ? matching : this.children) {
            const packed = row[column.index];
            if (packed && packed[1].length) {
                const table = new Table(
                    packed, `${this.key}.${place}.${column.index}`,
                    {limit : FIRST_DETAILS, search : matching.length ? this.search : null});
                table.draw();
                cell.append(element('h4', {}, `${column.title} (${grouped(table.count)})`),
                            table.node);
            }
        }
        return element('tr', {class : 'details'}, cell);
    }

    makeOpenable(place, lines, isOpen) {
        const [line] = lines;
        const opener = element(
            'button',
            {class : 'opener', 'aria-label' : 'Details', 'data-key' : `${this.key}/${place}`});
        let details = null;
        const show = wanted => {
            line.classList.toggle('open', wanted);
            opener.setAttribute('aria-expanded', wanted);
            details = details || (wanted ? this.details(place, line.children.length) : null);
        };
        line.prepend(element('td', {class : 'opens'}, opener));
        line.classList.add('parent');
        show(isOpen);
        const last = lines[lines.length - 1];
        // A drag selects text. So does a double click, whose second half undoes its first.
        line.addEventListener('click', event => {
            const isSelecting = event.detail === 1 && !getSelection().isCollapsed;
            if (event.target !== opener &&
                (isSelecting || event.detail > 2 || event.target.closest('a, button'))) {
                return;
            }
            const opens = !line.classList.contains('open');
            show(opens);
            this.setOpen(place, opens, event.detail === 2);
            if (opens) {
                last.after(details);
            } else {
                details.remove();
            }
        });
        return isOpen ? [...lines, details ] : lines;
    }

    row(place, isOpen) {
        const row = this.rows[place];
        const line = element('tr', {'data-place' : place},
                             ...this.shown.map(column => drawCell(this, column, row, this.search)));
        const width = line.children.length + 1;
        const matching = this.matchingChildren(row).map(column => column.title.toLowerCase());
        if (matching.length && line.children.length) {
            (line.querySelector('.lead') || line.lastChild)
                .append(
                    element('mark', {class : 'where'}, `found in its ${matching.join(' and ')}`));
        }
        const shapes = this.shapes.length ? drawShapes(this, row, this.search) : [];
        const lines = [ line ];
        if (shapes.length) {
            line.classList.add('continued');
            lines.push(
                element('tr', {class : 'shapes'}, element('td', {colspan : width}, ...shapes)));
        }
        if (!this.choose) {
            return this.children.length ? this.makeOpenable(place, lines, isOpen) : lines;
        }
        const chooser = element('button', {
            class : 'chooser',
            'aria-label' : 'Show in the chart',
            'aria-pressed' : place === this.chosen,
            'data-key' : `${this.key}/${place}`
        });
        line.prepend(element('td', {class : 'opens'}, chooser));
        lines.forEach(one => one.classList.toggle('chosen', place === this.chosen));
        line.addEventListener('click', () => getSelection().isCollapsed && this.choose(place));
        return lines;
    }

    placesInOrder() {
        const {column, descending} = this.sorting();
        const passes = row => this.outerSearch ? this.search.touches(this.columns, row)
                                               : this.search.matches(this.columns, row);
        const places = this.rows.map((_, place) => place)
                           .filter(place => !this.search || passes(this.rows[place]));
        return column ? sortedPlaces(places, this.rows, column, descending) : places;
    }

    // Rows that are open or chosen stay in sight, wherever they have been sorted to.
    body(places) {
        const limit = isPrinting ? MOST_PRINTED : this.limit;
        const open = new Set(this.openPlaces());
        const visible =
            places.filter((place, i) => i < limit || open.has(place) || place === this.chosen);
        const body = element('tbody');
        for (const place of visible) {
            const isFound = places.length <= OPENED_BY_SEARCH &&
                            this.matchingChildren(this.rows[place]).length > 0;
            body.append(...this.row(place, open.has(place) || isFound));
        }
        return [ body, places.length - visible.length ];
    }

    footer(left) {
        const more = () => {
            this.limit += Math.min(Math.max(this.limit, PAGE_ROWS) * 2, 1000);
            this.draw();
            if (!this.node.contains(document.activeElement)) {
                this.node.firstChild.focus({preventScroll : true});
            }
        };
        const parts = [];
        if (left) {
            parts.push(isPrinting
                           ? element('p', {}, `${grouped(left)} more rows are in the page itself.`)
                           : control(`Show more (${grouped(left)} left)`, more,
                                     {'data-key' : `${this.key}+`}));
        }
        if (this.rows.some(row => uncertainCells(row, this.columns).length)) {
            parts.push(element('p', {}, element('span', {class : 'uncertain'}),
                               ' marks an estimate, a bound, or what is not proven.'));
        }
        return element('div', {class : 'footer'}, ...parts,
                       drawDefinitions([...this.shown, ...this.shapes ]));
    }

    draw() {
        this.search = this.outerSearch || searchFor(address.get(`${this.key}.find`));
        const places = this.placesInOrder();
        const [body, left] = this.body(places);
        const corner = this.children.length || this.choose ? [ element('td') ] : [];
        const titles =
            element('tr', {}, ...corner, ...this.shown.map(column => this.heading(column)));
        const classes = [
            this.name || this.shapes.length ? 'wide' : '',
            this.shown.length > MOST_COLUMNS_ON_PAPER || this.hasLongNames ? 'many' : '',
            this.rows.length === 1 ? 'single' : '',
            this.name || this.shown.length > 3 ? 'stacks' : '',
        ];
        const table =
            element('table', {class : classes.join(' ')}, element('thead', {}, titles), body);
        this.count = places.length;
        keepingFocus(this.node, () => this.node.replaceChildren(
                                    element('div', {class : 'scroller', tabindex : -1}, table),
                                    this.footer(left)));
        this.node.hidden = Boolean(this.search) && !places.length;
    }
}

// A table with its search box, which follows the address.
class TableView {
    constructor(packed, key, options) {
        this.table = new Table(packed, key, options);
        const {rows, children} = this.table;
        const hint = children.length ? 'Search the rows and what is in them' : 'Search';
        const input = event => {
            address.set(`${key}.find`, event.target.value, true);
            this.draw();
        };
        this.box =
            element('input', {type : 'search', placeholder : hint, 'aria-label' : hint, input});
        this.outcome = element('span', {role : 'status'});
        const finder = element('div', {class : 'finder'}, this.box, this.outcome);
        const isSearchable = options.bars || children.length || rows.length >= SEARCHABLE_FROM;
        this.nodes = isSearchable ? [ finder, this.table.node ] : [ this.table.node ];
        address.watch(`${key}.`, () => this.draw());
        this.draw();
    }

    draw() {
        const {table} = this;
        const words = address.get(`${table.key}.find`);
        if (this.box.value !== words) {
            this.box.value = words;
        }
        table.draw();
        this.outcome.textContent =
            !table.search ? ''
            : table.count ? `“${shortened(words, 60)}” is in ${grouped(table.count)} of ${
                                grouped(table.rows.length)} rows.`
                          : `Nothing matches “${shortened(words, 60)}”.`;
    }

    // Puts the row with this name into the address. False if there is none.
    reveal(name) {
        const {rows, key, choose, children, name : column} = this.table;
        const place = column ? rows.findIndex(row => data.texts[row[column.index]] === name) : -1;
        if (place < 0 || !(choose || children.length)) {
            return false;
        }
        address.state.delete(`${key}.find`);
        address.state.set(choose ? `${key}.row` : `${key}.open`, place);
        return true;
    }
}
