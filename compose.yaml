services:
  lineament:
    build: .
    image: lineament
    restart: unless-stopped
    ports:
      # This machine only. Put a TLS reverse proxy in front before opening it to others.
      - "127.0.0.1:8080:8080"
    volumes:
      - lineament:/data
    mem_limit: 1g
    read_only: true
    cap_drop: [ALL]

volumes:
  lineament:
