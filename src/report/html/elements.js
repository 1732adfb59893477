// Makes elements. Text from a trace only ever becomes a text node or an attribute's value.

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === 'function') {
            node.addEventListener(name, value);
        } else if (name === 'style') {
            Object.assign(node.style, value);
        } else {
            node.setAttribute(name, value);
        }
    }
    node.append(...children);
    return node;
}

function element(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
    const namespace = document.getElementById('blank').namespaceURI;
    return fill(document.createElementNS(namespace, tag), attributes, children);
}

function control(words, click, attributes = {}) {
    return element('button', {class : 'control', type : 'button', click, ...attributes}, words);
}

// Each entry is a colour's class and its words.
function legend(entries) {
    return element('div', {class : 'legend'},
                   ...entries.map(([ colour, words ]) =>
                                      element('span', {}, element('i', {class : colour}), words)));
}

// Where a chart says what is pointed at.
function readout(words = '') {
    return element('p', {class : 'readout', role : 'status'}, words);
}

// Redrawing replaces the control that had the focus, so the one with its `data-key` takes it.
function keepingFocus(container, redraw) {
    const focused = document.activeElement;
    const key = container.contains(focused) && focused.dataset.key;
    redraw();
    const heir = key && [...container.querySelectorAll('[data-key]') ].find(
                            node => node.dataset.key === key);
    if (heir) {
        heir.focus({preventScroll : true});
    }
}
