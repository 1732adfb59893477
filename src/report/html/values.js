// The page's data, and its values as text.

const data = JSON.parse(document.getElementById('data').textContent);
const schemas = data.schemas.map(columns => columns.map((column, index) => ({...column, index})));

// A packed row leaves off its last nulls. After its cells may come the places of uncertain ones.
function unpack([ schema, rows ]) {
    const columns = schemas[schema];
    for (const row of rows) {
        while (row.length < columns.length) {
            row.push(null);
        }
    }
    return {columns, rows};
}

function uncertainCells(row, columns) {
    return row[columns.length] || [];
}

function grouped(number) {
    return String(number).replace(/\B(?=(\d{3})+$)/g, ',');
}

function formatTime(nanoseconds) {
    const size = Math.abs(nanoseconds);
    if (size < 1e3) {
        return `${Math.round(nanoseconds)} ns`;
    }
    const [step, unit] = size < 1e6 ? [ 1, 'µs' ] : size < 999999500 ? [ 1e3, 'ms' ] : [ 1e6, 's' ];
    return `${nanoseconds < 0 ? '-' : ''}${(Math.round(size / step) / 1e3).toFixed(3)} ${unit}`;
}

function formatBytes(bytes) {
    const units = [ 'KiB', 'MiB', 'GiB', 'TiB' ];
    let size = bytes / 1024;
    while (Math.abs(size) >= 1023.995 && units.length > 1) {
        size /= 1024;
        units.shift();
    }
    return Math.abs(bytes) < 1024 ? `${bytes} B` : `${size.toFixed(2)} ${units[0]}`;
}

function formatShare(part, whole) {
    return `${(100 * part / whole).toFixed(1)}%`;
}

const figureFormats = {
    count : grouped,
    number : String,
    bytes : formatBytes,
    time : formatTime,
    timeChange : value => (value > 0 ? '+' : '') + formatTime(value),
    percent : value => `${value.toFixed(2)}%`,
    percentChange : value => `${value > 0 ? '+' : ''}${value.toFixed(2)}%`,
    real : value => value.toFixed(3),
};

function isFigure(column) {
    return column.type in figureFormats;
}

function formatCell(column, value) {
    if (value === null) {
        return isFigure(column) ? '–' : '';
    }
    return isFigure(column) ? figureFormats[column.type](value) : data.texts[value];
}

function shortened(text, length) {
    return text.length > length ? `${text.slice(0, Math.max(length - 1, 0))}…` : text;
}

function groupBy(rows, index) {
    const groups = new Map();
    for (const row of rows) {
        if (!groups.has(row[index])) {
            groups.set(row[index], []);
        }
        groups.get(row[index]).push(row);
    }
    return groups;
}

function largest(values, least = 0) {
    return values.reduce((most, value) => Math.max(most, value), least);
}

function sum(values) {
    return values.reduce((total, value) => total + value, 0);
}
