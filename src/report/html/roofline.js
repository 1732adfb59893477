// The roofline and the table of its points. Choosing in one shows in the other.

const COLOURS = 8;
const FIRST_POINTS = 6;

class Roofline {
    constructor(packed, roofs, key) {
        Object.assign(this, unpack(packed), {key, roofs : unpack(roofs).rows});
        this.plot = element('div');
        this.words = readout();
        this.view = new TableView(packed, key,
                                  {limit : FIRST_POINTS, choose : place => this.choose(place)});
        this.nodes = [ this.plot, this.words, ...this.view.nodes ];
        address.watch(`${key}.row`, () => this.showChoice());
    }

    choose(place) {
        const isChosen = this.view.table.chosen === place;
        address.set(`${this.key}.row`, isChosen ? '' : String(place));
        this.showChoice();
    }

    showChoice() {
        const place = Number(address.get(`${this.key}.row`) || -1);
        const row = this.rows[place];
        this.view.table.chosen = place;
        this.view.draw();
        this.points.forEach((point, i) => point.classList.toggle('chosen', i === place));
        this.plot.classList.toggle('choosing', Boolean(row));
        this.words.textContent = row ? describeRow(this.columns, row).join(' · ') : '';
        if (row) {
            this.points[place].parentNode.append(this.points[place]);
        }
    }

    reveal(name) {
        return this.view.reveal(name);
    }

    scales(width, height) {
        const ridges = this.roofs.map(([, peak, slope ]) => peak / slope);
        const xs = [...this.rows.map(row => row[1]), ...ridges, ...ridges.map(ridge => ridge * 2) ];
        const x = logScale(Math.min(...xs), Math.max(...xs), MARGIN.left, width - MARGIN.right);
        const ys = [
            ...this.rows.map(row => row[2]),
            ...this.roofs.flatMap(([, peak, slope ]) => [peak * 1.3, x.ticks[0] * slope])
        ];
        return [
            x, logScale(Math.min(...ys), Math.max(...ys), height - MARGIN.bottom, MARGIN.top)
        ];
    }

    draw(width) {
        const {columns, rows} = this;
        const height = Math.min(420, width);
        const [x, y] = this.scales(width, height);
        const [left, right] = [ x.ticks[0], x.ticks[x.ticks.length - 1] ];
        const svg =
            frame(width, height, {scale : x, title : columns[1].title, format : shortNumber},
                  {scale : y, title : columns[2].title, format : shortNumber});
        const labels = this.roofs.map(([ name, peak, slope ]) => {
            const corners = [ [ left, left * slope ], [ peak / slope, peak ], [ right, peak ] ];
            const points = corners.map(([ a, b ]) => `${x(a)},${y(b)}`).join(' ');
            svg.append(shape('polyline', {class : 'roof', points}));
            return shape(
                'text', {class : 'label', x : x(right) - 4, y : y(peak) - 6, 'text-anchor' : 'end'},
                data.texts[name]);
        });
        const names = [...groupBy(rows, 0).keys() ];
        const longest = largest(rows.map(row => row[3]), 1);
        this.points = rows.map((row, place) => {
            const colour = Math.min(names.indexOf(row[0]), COLOURS - 1);
            const isRough = uncertainCells(row, columns).length > 0;
            return shape('circle', {
                class : `point colour${colour}${isRough ? ' rough' : ''}`,
                cx : x(row[1]),
                cy : y(row[2]),
                r : 4 + 12 * Math.sqrt(row[3] / longest),
                click : () => this.choose(place)
            },
                         tooltip(columns, row));
        });
        const radius = point => point.r.baseVal.value;
        svg.append(...[...this.points].sort((a, b) => radius(b) - radius(a)), ...labels);
        const words = names.slice(0, COLOURS).map(name => shortened(data.texts[name], 50));
        if (names.length > COLOURS) {
            words[COLOURS - 1] = 'others';
        }
        this.plot.replaceChildren(legend(words.map((name, i) => [`colour${i}`, name])), svg);
        this.showChoice();
    }
}
