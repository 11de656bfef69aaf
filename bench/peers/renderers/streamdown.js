// Without its plugins, so it highlights nothing.

import { createElement } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { Streamdown } from "streamdown";

const root = createRoot(document.getElementById("turns"));
let whole = "";
window.update = (text) => {
  whole += text;
  flushSync(() => root.render(createElement(Streamdown, { isAnimating: true }, whole)));
};
