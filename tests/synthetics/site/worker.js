/* global fetch */
fetch("from-worker", { method: "POST" });
