apiVersion: v2
name: flopwatch
description: Whether each GPU job does useful work, and if not, why
type: application
version: 0.1.0
appVersion: "0.1.0"
