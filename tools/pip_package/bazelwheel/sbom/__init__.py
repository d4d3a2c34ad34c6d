"""The software bill of materials (PEP 770): which libraries a wheel holds, and their licences."""
