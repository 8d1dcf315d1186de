# edgestate with a Mosquitto of its own. Put the two secrets in a file named .env, beside this one:
#
#   MQTT_PASSWORD=...      for the broker's one user, "devices"
#   EDGESTATE_TOKEN=...    the page's password, under any user name
services:
  mosquitto:
    image: docker.io/library/eclipse-mosquitto:2
    restart: unless-stopped
    ports:
      - "1883:1883"
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?set it in .env}
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - mosquitto:/mosquitto/data
    command:
      - sh
      - -ec
      - |
        rm -f /mosquitto/data/passwords
        mosquitto_passwd -b -c /mosquitto/data/passwords devices "$$MQTT_PASSWORD"
        chown mosquitto:mosquitto /mosquitto/data /mosquitto/data/passwords
        exec mosquitto -c /mosquitto/config/mosquitto.conf

  edgestate:
    # Built from source, unless "docker load" has already put it there.
    image: edgestate:0.2.0
    build: ../..
    restart: unless-stopped
    depends_on:
      - mosquitto
    ports:
      - "8470:8470"
    environment:
      EDGESTATE_BROKER: mqtt://mosquitto:1883
      EDGESTATE_MQTT_USERNAME: devices
      EDGESTATE_MQTT_PASSWORD: ${MQTT_PASSWORD:?set it in .env}
      EDGESTATE_TOKEN: ${EDGESTATE_TOKEN:?set it in .env}
    volumes:
      - edgestate:/data
    read_only: true
    cap_drop:
      - ALL

volumes:
  mosquitto:
  edgestate:
