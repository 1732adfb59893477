// Scales and frames. A chart is drawn at the width that it has, so its text keeps its size.

const MARGIN = {
    left : 62,
    right : 12,
    top : 12,
    bottom : 42
};

// About `count` round numbers from `low` to `high`.
function roundTicks(low, high, count) {
    const rough = (high - low) / Math.max(count, 1);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = [ 1, 2, 5, 10 ].map(factor => factor * power).find(size => size >= rough);
    const first = Math.ceil(low / step);
    const length = Math.floor(high / step + 1e-9) - first + 1;
    return Array.from({length}, (_, i) => Number(((first + i) * step).toPrecision(15)));
}

function linearScale(low, high, from, to) {
    const ticks = roundTicks(low, high, Math.abs(to - from) / (to > from ? 100 : 30));
    return Object.assign(value => from + (to - from) * (value - low) / (high - low), {ticks});
}

function logScale(low, high, from, to) {
    const [first, last] = [ Math.floor(Math.log10(low)), Math.ceil(Math.log10(high * 1.2)) ];
    const ticks = Array.from({length : last - first + 1}, (_, i) => Number(`1e${first + i}`));
    return Object.assign(value => from + (to - from) * (Math.log10(value) - first) / (last - first),
                         {ticks});
}

// With as many digits as a tick has.
function shortTime(nanoseconds) {
    const size = Math.abs(nanoseconds);
    const [step, unit] = size < 1e6 ? [ 1e3, 'µs' ] : size < 1e9 ? [ 1e6, 'ms' ] : [ 1e9, 's' ];
    return nanoseconds ? `${Number((nanoseconds / step).toPrecision(13))} ${unit}` : '0';
}

function shortNumber(value) {
    if (value && (value < 0.001 || value >= 1e5)) {
        return value.toExponential().replace('+', '');
    }
    return Number.isInteger(value) ? grouped(value) : String(value);
}

function canvas(width, height, label) {
    return shape('svg', {viewBox : `0 0 ${width} ${height}`, role : 'img', 'aria-label' : label});
}

function verticalGrid(x, top, bottom, labelsAt, width) {
    return x.scale.ticks.flatMap(tick => {
        const at = x.scale(tick);
        const anchor = at > width - 36 ? 'end' : at < 36 ? 'start' : 'middle';
        return [
            shape('line', {class : 'grid', x1 : at, x2 : at, y1 : top, y2 : bottom}),
            shape('text', {x : at, y : labelsAt, 'text-anchor' : anchor}, x.format(tick))
        ];
    });
}

// `x` and `y` each have a scale, a title and a format for their ticks.
function frame(width, height, x, y) {
    const svg = canvas(width, height, `${y.title} by ${x.title}`);
    const bottom = height - MARGIN.bottom;
    for (const tick of y.scale.ticks) {
        const at = y.scale(tick);
        svg.append(
            shape('line',
                  {class : 'grid', x1 : MARGIN.left, x2 : width - MARGIN.right, y1 : at, y2 : at}),
            shape('text', {x : MARGIN.left - 6, y : at + 4, 'text-anchor' : 'end'},
                  y.format(tick)));
    }
    svg.append(
        ...verticalGrid(x, MARGIN.top, bottom + 4, bottom + 18, width),
        shape('text', {x : width / 2, y : height - 4, 'text-anchor' : 'middle'}, x.title),
        shape('text',
              {transform : `translate(11 ${bottom / 2}) rotate(-90)`, 'text-anchor' : 'middle'},
              y.title));
    return svg;
}

function describeRow(columns, row) {
    return columns.filter(({index, type}) => row[index] !== null && type !== 'table')
        .map(column => `${column.title}: ${shortened(formatCell(column, row[column.index]), 200)}`);
}

function tooltip(columns, row) {
    return shape('title', {}, describeRow(columns, row).join('\n'));
}

// Lets the pointer, a finger or the arrow keys go through a chart's marks, and says what each is.
function explorable(svg, marks, describe) {
    const words = readout('Point at the chart, or focus it and use the arrow keys.');
    let current = -1;
    const visit = place => {
        if (current >= 0) {
            marks[current].classList.remove('visited');
        }
        current = Math.max(0, Math.min(place, marks.length - 1));
        marks[current].classList.add('visited');
        words.textContent = describe(current).join(' · ');
    };
    const keydown = event => {
        const step = {ArrowLeft : -1, ArrowRight : 1, PageUp : -20, PageDown : 20}[event.key];
        if (step) {
            event.preventDefault();
            visit(current + step);
        }
    };
    marks.forEach((mark, place) => mark.addEventListener('pointerenter', () => visit(place)));
    return [ fill(svg, {tabindex : 0, keydown}, marks), words ];
}
