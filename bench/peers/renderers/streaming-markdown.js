import * as smd from "streaming-markdown";

const parser = smd.parser(smd.default_renderer(document.getElementById("turns")));
window.update = (text) => smd.parser_write(parser, text);
