configuration:
  broker:
    name: Broker
    description: A URL such as mqtt://192.168.1.10. Leave it out to use the Mosquitto add-on.
  username:
    name: User name
    description: For the broker above.
  password:
    name: Password
    description: For the broker above.
  token:
    name: Token
    description: For port 8470, if you open it. At least 16 letters, digits or any of . _ ~ -
