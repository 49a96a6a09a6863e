/* global WebSocket, WebTransport, postMessage */
new WebTransport("https://127.0.0.1:UDP_PORT/").ready.catch(() => {});
const socket = new WebSocket("ws://127.0.0.1:SOCKET_PORT/");
socket.onopen = () => (socket.send("hi"), postMessage("talked"));
