const reply = await fetch("api/v1/stats");
document.getElementById("stats").textContent = JSON.stringify(await reply.json(), null, 2);
