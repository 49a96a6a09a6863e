fetch("from-worker", { method: "POST" });
