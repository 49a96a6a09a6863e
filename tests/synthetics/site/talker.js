/* global WebSocket, postMessage */
const socket = new WebSocket("ws://127.0.0.1:SOCKET_PORT/");
socket.onopen = () => (socket.send("hi"), postMessage("talked"));
