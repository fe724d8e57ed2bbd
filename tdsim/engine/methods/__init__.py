"""The learning rules, with a file for each family. `tdsim.lab.settings.methods` lists those that users can choose."""
