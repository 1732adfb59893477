// The charts that have no state. report.h says which columns each kind takes.

function drawStacked({rows}) {
    const bars = groupBy(rows, 0);
    const lengthOf = parts => sum(parts.map(part => part[2]));
    const longest = largest([...bars.values() ].map(lengthOf), 1);
    const nodes = [...bars ].map(([ name, parts ]) => {
        const length = lengthOf(parts);
        const describe = ([, cause, time ]) =>
            `${data.texts[cause]}, ${formatShare(time, length)} (${formatTime(time)})`;
        const pieces = parts.map(part => element('i', {
                                     class : `cause${part[3]}`,
                                     title : describe(part),
                                     style : {width : `${100 * part[2] / longest}%`}
                                 }));
        return element('div', {class : `stack${bars.size > 1 ? '' : ' alone'}`},
                       element('span', {}, `${data.texts[name]}: ${formatTime(length)}`),
                       element('div', {role : 'img', 'aria-label' : parts.map(describe).join('; ')},
                               ...pieces));
    });
    const whole = lengthOf(rows);
    const causes = [...groupBy(rows, 3).values() ].sort((a, b) => lengthOf(b) - lengthOf(a));
    const entries = causes.map(parts => {
        const [, cause, time, colour] = parts[0];
        const figures = bars.size > 1 ? '' : ` ${formatShare(time, whole)} (${formatTime(time)})`;
        return [ `cause${colour}`, data.texts[cause] + figures ];
    });
    return [...nodes, legend(entries) ];
}

function drawHistogram({columns, rows}, _, width) {
    const height = 220;
    const x = linearScale(0, rows[rows.length - 1][1], MARGIN.left, width - MARGIN.right);
    const y =
        linearScale(0, largest(rows.map(row => row[2]), 6), height - MARGIN.bottom, MARGIN.top);
    const svg = frame(width, height, {scale : x, title : 'Duration', format : shortTime},
                      {scale : y, title : columns[2].title, format : shortNumber});
    const bars = rows.map(row => shape('rect', {
                              class : 'colour0',
                              x : x(row[0]) + 1,
                              width : Math.max(x(row[1]) - x(row[0]) - 2, 1),
                              y : y(row[2]),
                              height : y(0) - y(row[2])
                          }));
    return explorable(svg, bars, place => describeRow(columns, rows[place]));
}

// The last amount is drawn first, since it holds the others.
function drawCourse({columns, rows}, _, width) {
    const height = 260;
    const layers = columns.slice(2).filter(({index}) => rows.some(row => row[index] !== null));
    const most = largest(rows.flatMap(row => row.slice(2)), 1);
    const power = Math.min(Math.floor(Math.log2(most) / 10), 4);
    const unit = 1024 ** power;
    const x = linearScale(rows[0][0], rows[rows.length - 1][1], MARGIN.left, width - MARGIN.right);
    const y = linearScale(0, 1.05 * most / unit, height - MARGIN.bottom, MARGIN.top);
    const svg = frame(
        width, height, {scale : x, title : columns[0].definition, format : shortTime},
        {scale : y, title : [ 'Bytes', 'KiB', 'MiB', 'GiB', 'TiB' ][power], format : shortNumber});
    for (const {index} of [...layers].reverse()) {
        const top =
            rows.flatMap(row => [0, 1].map(side => `${x(row[side])},${y(row[index] / unit)}`));
        const base = [ width - MARGIN.right, MARGIN.left ].map(at => `${at},${y(0)}`);
        svg.append(
            shape('polygon', {class : `level${index - 2}`, points : [...top, ...base ].join(' ')}));
    }
    const peak = rows.reduce((best, row) => row[2] > best[2] ? row : best);
    const [left, top] = [ x((peak[0] + peak[1]) / 2), y(peak[2] / unit) ];
    const side = left > width / 2 ? -1 : 1;
    svg.append(shape('circle', {class : 'peak', cx : left, cy : top, r : 4}),
               shape('text', {
                   class : 'label',
                   x : left + 8 * side,
                   y : top + 4,
                   'text-anchor' : side < 0 ? 'end' : 'start'
               },
                     `peak ${formatBytes(peak[2])}`));
    const probes = rows.map(row => shape('rect', {
                                class : 'probe',
                                x : x(row[0]),
                                width : x(row[1]) - x(row[0]),
                                y : MARGIN.top,
                                height : y(0) - MARGIN.top
                            }));
    return [
        legend(layers.map(({index, title}) => [`level${index - 2}`, title])),
        ...explorable(svg, probes, place => describeRow(columns, rows[place]))
    ];
}

function drawHeatMap({columns, rows}, _, width) {
    const [lanes, places] =
        [ 0, 1 ].map(index => [...groupBy(rows, index).keys()].sort((a, b) => a - b));
    const line = Math.max(2, Math.min(26, Math.floor(520 / lanes.length)));
    const step = (width - MARGIN.left - MARGIN.right) / places.length;
    const bottom = MARGIN.top + line * lanes.length;
    const axis = (index, keys, most, position) => {
        const ticks = keys.map((key, i) => i).filter(i => i % Math.ceil(keys.length / most) === 0);
        return {
            scale : Object.assign(position, {ticks}),
            title : columns[index].title,
            format : i => formatCell(columns[index], keys[i])
        };
    };
    const svg = frame(width, bottom + MARGIN.bottom,
                      axis(1, places, width / 50, i => MARGIN.left + (i + 0.5) * step),
                      axis(0, lanes, 24, i => MARGIN.top + (i + 0.5) * line));
    svg.querySelectorAll('.grid').forEach(grid => grid.remove());
    const most = largest(rows.map(row => row[2]), 1);
    const gap = Math.min(line, step) > 8 ? 2 : 0;
    const cells = rows.map(row => shape('rect', {
                               class : 'colour1',
                               'fill-opacity' : 0.06 + 0.94 * row[2] / most,
                               x : MARGIN.left + places.indexOf(row[1]) * step,
                               y : MARGIN.top + lanes.indexOf(row[0]) * line,
                               width : step - gap,
                               height : line - gap,
                           }));
    const key = element('div', {class : 'legend'},
                        element('span', {}, `${columns[2].title}: 0`,
                                element('i', {class : 'ramp'}), formatCell(columns[2], most)));
    return [ key, ...explorable(svg, cells, place => describeRow(columns, rows[place])) ];
}
