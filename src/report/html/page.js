// Draws each figure, and adds the navigation, the choice of theme, and printing.

const FIRST_BARS = 12;
const FIRST_ROWS = 200;
const PAPER_WIDTH = 720; // pixels

const plainCharts = {
    stacked : drawStacked,
    histogram : drawHistogram,
    course : drawCourse,
    heatMap : drawHeatMap
};
const liveCharts = {
    roofline : Roofline,
    timeline : Timeline,
    flame : Flame
};

// A view has `draw(width)`, and may have `reveal(name)`.
function viewOf(figure, [ table, guide ], key) {
    const kind = figure.dataset.draw;
    if (kind in plainCharts) {
        return {
            draw : width =>
                figure.replaceChildren(...plainCharts[kind](unpack(table), guide, width))
        };
    }
    const bars = kind === 'bars';
    const limit = Math.min(Number(figure.dataset.rows), bars ? FIRST_BARS : FIRST_ROWS);
    const view = kind in liveCharts ? new liveCharts[kind](table, guide, key)
                                    : new TableView(table, key, {limit, bars});
    figure.replaceChildren(...view.nodes);
    return view;
}

// A figure is named by its section, and by its place there.
const figures = [...document.querySelectorAll('figure') ].map((figure, i) => {
    const section = figure.closest('section, header');
    const place = [...section.querySelectorAll('figure') ].indexOf(figure);
    const key = `${section.id || 'top'}${place ? `~${place}` : ''}`;
    return {figure, section, view : viewOf(figure, data.blocks[i], key)};
});

let drawnWidth = 0;

function drawFigures(withTables) {
    drawnWidth = document.documentElement.clientWidth;
    const widths = figures.map(({figure}) => Math.max(figure.clientWidth, 200));
    figures.forEach(({view}, i) => {
        if (withTables || !(view instanceof TableView)) {
            view.draw(isPrinting ? PAPER_WIDTH : widths[i]);
        }
    });
}

// To the section of the address, or else to the last row that it opens.
function scrollToTarget() {
    const section = document.getElementById(address.get('at'));
    const rows = (section || document).querySelectorAll('tr.open');
    const row = rows[rows.length - 1];
    if (section) {
        section.scrollIntoView();
        section.tabIndex = -1;
        section.focus({preventScroll : true});
    }
    if (row) {
        row.scrollIntoView({block : section ? 'nearest' : 'center'});
    }
}

// A link within the page adds to the address, so that the reader's searches and rows stay.
function followLink(event) {
    const link = event.target.closest('a[href^="#"]');
    if (!link || event.ctrlKey || event.metaKey) {
        return;
    }
    event.preventDefault();
    const id = link.hash.slice(1);
    const revealed =
        figures.find(({section, view}) => section.id === id && link.dataset.row && view.reveal &&
                                          view.reveal(link.dataset.row));
    address.set('at', id);
    if (revealed) {
        revealed.view.draw(revealed.figure.clientWidth);
    }
    scrollToTarget();
}

function setPrinting(isOn) {
    isPrinting = isOn;
    drawFigures(true);
}

function switchTheme() {
    const root = document.documentElement;
    root.dataset.theme = getComputedStyle(root).colorScheme === 'dark' ? 'light' : 'dark';
}

function linkTo(section) {
    const heading = section.firstChild;
    const words =
        heading.children.length ? heading.textContent : heading.textContent.split(/[,:] /)[0];
    return element('a', {href : `#${section.id}`}, shortened(words, 32));
}

const links = [...document.querySelectorAll('section') ].map(linkTo);
document.body.prepend(element('nav', {class : 'sections', 'aria-label' : 'Sections'},
                              element('b', {}, 'tracer'), element('div', {}, ...links),
                              control('Light / dark', switchTheme, {id : 'theme'})));
drawFigures(false);
scrollToTarget();
document.addEventListener('click', followLink);
addEventListener('hashchange', () => {
    const section = address.get('at');
    address.follow();
    if (address.get('at') !== section) {
        scrollToTarget();
    }
});
addEventListener('resize', () => drawnWidth !== document.documentElement.clientWidth &&
                                 !isPrinting && drawFigures(false));
addEventListener('beforeprint', () => setPrinting(true));
addEventListener('afterprint', () => setPrinting(false));
document.body.dataset.ready = 'true';
